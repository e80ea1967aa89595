package dev.fleetstream.tunnel.credential;

import java.time.Instant;
import org.jspecify.annotations.Nullable;

/**
 * What a token says. Each is for one registration of one member.
 *
 * @param join the number of the join token that it is, or that it descends from
 * @param clusterUid the only cluster in which it works; empty for any
 * @param expires null for never
 */
public record GatewayToken(
    Kind kind,
    String cluster,
    String registration,
    long join,
    String clusterUid,
    @Nullable Instant expires) {

  /** Who holds it. */
  public enum Kind {
    /** An agent's manifest, for one exchange against a credential. */
    JOIN,
    /** The agent, to open its tunnel. */
    CREDENTIAL,
    /** The central services, to send requests down that tunnel. */
    SERVICES
  }

  public static GatewayToken join(AgentRegistration agent, String clusterUid, Instant expires) {
    return new GatewayToken(
        Kind.JOIN, agent.cluster(), agent.id(), agent.join(), clusterUid, expires);
  }

  /** It stays the same when an agent joins again. */
  public static GatewayToken services(AgentRegistration agent) {
    return new GatewayToken(Kind.SERVICES, agent.cluster(), agent.id(), 0, "", null);
  }

  /** The credential that this token is exchanged for. */
  public GatewayToken credential(String clusterUid, Instant expires) {
    return new GatewayToken(Kind.CREDENTIAL, cluster, registration, join, clusterUid, expires);
  }
}
