package dev.fleetstream.tunnel.credential;

import com.google.common.primitives.Longs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Instant;
import java.util.Map;
import java.util.Optional;
import java.util.UUID;
import tools.jackson.databind.JsonNode;

/**
 * What a FleetCluster's annotations say of its agent. Tokens name the id, and so end with the
 * FleetCluster, but outlive a restore of the hub, which changes only the UID.
 *
 * @param join the number of the one join token that may be used. Later ones are greater.
 */
public record AgentRegistration(String cluster, String id, long join) {
  private static final String ID = WellKnownKeys.AGENT_PREFIX + "id";
  private static final String JOIN = WellKnownKeys.AGENT_PREFIX + "join";

  /** Empty for a member that is reached in another way. */
  public static Optional<AgentRegistration> of(JsonNode fleetCluster) {
    Map<String, String> annotations = Json.strings(fleetCluster.at("/metadata/annotations"));
    String id = annotations.get(ID);
    Long join = Longs.tryParse(annotations.getOrDefault(JOIN, ""));
    return id == null || join == null || !fleetCluster.at("/spec/connection/agent").asBoolean(false)
        ? Optional.empty()
        : Optional.of(new AgentRegistration(Json.text(fleetCluster, "/metadata/name"), id, join));
  }

  /** One that no earlier token belongs to. */
  public static AgentRegistration first(String cluster, Instant now) {
    return new AgentRegistration(cluster, UUID.randomUUID().toString(), now.toEpochMilli());
  }

  /** The time keeps the numbers rising even after the hub has been restored to an earlier one. */
  public AgentRegistration withNextJoin(Instant now) {
    return new AgentRegistration(cluster, id, Math.max(join + 1, now.toEpochMilli()));
  }

  public Map<String, String> annotations() {
    return Map.of(ID, id, JOIN, Long.toString(join));
  }
}
