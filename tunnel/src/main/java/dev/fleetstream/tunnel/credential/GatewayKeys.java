package dev.fleetstream.tunnel.credential;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.common.net.InetAddresses;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.tunnel.protocol.Protocol;
import dev.fleetstream.tunnel.protocol.SecretData;
import java.io.IOException;
import java.net.URI;
import java.security.GeneralSecurityException;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** What the gateway's Secret on the hub holds. The first `cluster add --agent` makes it. */
public record GatewayKeys(CertificateAuthority authority, TokenSigner tokens) {
  public static final ApiPath SECRET =
      ApiPath.SECRETS.in(WellKnownKeys.HUB_NAMESPACE).named("fleetstream-gateway");

  /** Names it for people. */
  public static final String NAME = "the hub's Secret " + SECRET.namespace() + "/" + SECRET.name();

  private static final String CERTIFICATE = "ca.crt";
  private static final String KEY = "ca.key";
  private static final String KEYSET = "token-keyset";

  /** A Secret with new keys. */
  public static ObjectNode newSecret() {
    ObjectNode secret = Json.object().put("apiVersion", "v1").put("kind", "Secret");
    secret.putObject("metadata").put("namespace", SECRET.namespace()).put("name", SECRET.name());
    try {
      CertificateAuthority authority = CertificateAuthority.create();
      secret
          .putObject("stringData")
          .put(CERTIFICATE, authority.certificatePem())
          .put(KEY, authority.keyPem())
          .put(KEYSET, TokenSigner.newKeyset());
    } catch (GeneralSecurityException | IOException e) {
      throw new IllegalStateException("cannot make the gateway's keys", e);
    }
    return secret;
  }

  /**
   * Reads the Secret.
   *
   * @throws FleetstreamException if it is damaged
   */
  public static GatewayKeys of(JsonNode secret) {
    try {
      return new GatewayKeys(
          CertificateAuthority.read(
              SecretData.text(secret, CERTIFICATE), SecretData.text(secret, KEY)),
          new TokenSigner(SecretData.text(secret, KEYSET)));
    } catch (GeneralSecurityException | IOException mayQuoteTheKey) {
      throw new FleetstreamException(NAME + " is damaged. Restore it from a backup.");
    }
  }

  /**
   * The kubeconfig with which the central services reach a member, through the gateway at a URL.
   */
  public String kubeconfig(AgentRegistration agent, URI gateway) {
    ObjectNode config =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", "Config")
            .put("current-context", agent.cluster());
    ObjectNode cluster =
        config
            .putArray("clusters")
            .addObject()
            .put("name", agent.cluster())
            .putObject("cluster")
            .put("server", gateway + Protocol.CLUSTERS + agent.cluster())
            .put("certificate-authority-data", authority.certificatePem().getBytes(UTF_8));
    // Clients send no such name in the handshake, so the gateway cannot put it in its certificate.
    if (!gateway.getHost().contains(".") || InetAddresses.isUriInetAddress(gateway.getHost())) {
      cluster.put("tls-server-name", CertificateAuthority.SERVER_NAME);
    }
    config
        .putArray("users")
        .addObject()
        .put("name", agent.cluster())
        .putObject("user")
        .put("token", tokens.sign(GatewayToken.services(agent)));
    config
        .putArray("contexts")
        .addObject()
        .put("name", agent.cluster())
        .putObject("context")
        .put("cluster", agent.cluster())
        .put("user", agent.cluster());
    return Json.write(config);
  }
}
