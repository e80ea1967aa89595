package dev.fleetstream.tunnel.agent;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.tunnel.protocol.SecretData;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What an agent's manifest tells it, in a Secret of its own cluster.
 *
 * @param authority the gateway's CA certificate, in PEM
 * @param proxy the URL of a proxy on the way to the gateway; empty for the environment's
 */
public record AgentSettings(String authority, String joinToken, String proxy) {
  static final ApiPath SECRET =
      ApiPath.SECRETS.in(WellKnownKeys.AGENT_NAMESPACE).named("fleetstream-agent");

  private static final String AUTHORITY = "ca.crt";
  private static final String JOIN_TOKEN = "join-token";
  private static final String PROXY = "proxy";

  static AgentSettings read(ApiClient member) {
    JsonNode secret = Futures.await(member.find(SECRET)).orElseGet(Json::object);
    AgentSettings settings =
        new AgentSettings(
            SecretData.text(secret, AUTHORITY),
            SecretData.text(secret, JOIN_TOKEN),
            SecretData.text(secret, PROXY));
    if (settings.authority.isEmpty() || settings.joinToken.isEmpty()) {
      throw new FleetstreamException(
          "this cluster has no Secret %s/%s with a join token. Apply the manifest that `fleetstream cluster add NAME --agent --gateway URL` prints"
              .formatted(SECRET.namespace(), SECRET.name()));
    }
    return settings;
  }

  /** The Secret's data. */
  public ObjectNode data() {
    return SecretData.of(Map.of(AUTHORITY, authority, JOIN_TOKEN, joinToken, PROXY, proxy));
  }
}
