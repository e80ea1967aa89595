package dev.fleetstream.tunnel.protocol;

/**
 * Version 1 of the tunnel. An agent dials the gateway over TLS, and asks with HTTP/1.1 either for a
 * credential or for an upgrade. After the upgrade the connection carries HTTP/2 in reverse: the
 * gateway is the client, and each stream is one request to the member's API server.
 *
 * <p>Agents outlive releases of the hub. Either side ignores headers that it does not know, and any
 * other change needs a new version, to be served beside this one.
 */
public final class Protocol {
  public static final int VERSION = 1;
  public static final String UPGRADE = "fleetstream-tunnel/" + VERSION;

  /** Under it are the paths of all versions. */
  public static final String AGENTS = "/agent/";

  /** A POST with a join token, or with a credential, is answered with a new credential. */
  public static final String CREDENTIAL = AGENTS + "v" + VERSION + "/credential";

  /** A GET with a credential is upgraded. */
  public static final String TUNNEL = AGENTS + "v" + VERSION + "/tunnel";

  /** A member's name follows, and then a path of its API. */
  public static final String CLUSTERS = "/clusters/";

  /** The header with the UID of the kube-system namespace of the agent's cluster. */
  public static final String CLUSTER_UID = "Fleetstream-Cluster-Uid";

  /** The header with a secret of the agent's, by which it can repeat a join that got no answer. */
  public static final String JOIN_NONCE = "Fleetstream-Join-Nonce";

  private Protocol() {}
}
