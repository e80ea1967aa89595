package dev.fleetstream.tunnel.gateway;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.concurrent.CompletableFuture;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A member's Lease on the hub, through which the gateway's replicas agree on two things.
 *
 * @param holder the address of the replica that has the tunnel; empty for none
 * @param join the last join token that was used, which ends all credentials from earlier ones
 */
record AgentLease(String resourceVersion, String holder, Join join) {
  static final ApiPath ALL =
      ApiPath.of("coordination.k8s.io/v1", "leases").in(WellKnownKeys.HUB_NAMESPACE);

  /** Leases of the gateway have this label, whose value is the member's name. */
  static final String LABEL = WellKnownKeys.AGENT_PREFIX + "of";

  /** With this version an apply creates a missing object, and is refused for an existing one. */
  static final AgentLease ABSENT = new AgentLease("1", "", new Join("", 0, ""));

  private static final String PREFIX = "agent-";
  private static final String REGISTRATION = WellKnownKeys.AGENT_PREFIX + "id";
  private static final String NUMBER = WellKnownKeys.AGENT_PREFIX + "join";
  private static final String NONCE = WellKnownKeys.AGENT_PREFIX + "nonce-hash";

  record Join(String registration, long number, String nonceHash) {}

  static AgentLease of(JsonNode lease) {
    JsonNode annotations = lease.at("/metadata/annotations");
    return new AgentLease(
        Json.text(lease, "/metadata/resourceVersion"),
        Json.text(lease, "/spec/holderIdentity"),
        new Join(
            annotations.path(REGISTRATION).asString(""),
            annotations.path(NUMBER).asLong(0),
            annotations.path(NONCE).asString("")));
  }

  static ApiPath path(String cluster) {
    return ALL.named(PREFIX + cluster);
  }

  static String clusterOf(String leaseName) {
    return leaseName.replaceFirst("^" + PREFIX, "");
  }

  /** The number of the last join of a registration; 0 if there has been none. */
  long joinOf(String registration) {
    return join.registration().equals(registration) ? join.number() : 0;
  }

  AgentLease heldBy(String address) {
    return new AgentLease(resourceVersion, address, join);
  }

  AgentLease with(Join later) {
    return new AgentLease(resourceVersion, holder, later);
  }

  /** Fails with a 409 if the Lease has changed since it was read. */
  CompletableFuture<ObjectNode> write(ApiClient hub, String cluster) {
    ApiPath path = path(cluster);
    ObjectNode lease = Json.object().put("apiVersion", path.apiVersion()).put("kind", "Lease");
    ObjectNode metadata =
        lease
            .putObject("metadata")
            .put("namespace", path.namespace())
            .put("name", path.name())
            .put("resourceVersion", resourceVersion);
    metadata.putObject("labels").put(LABEL, cluster);
    metadata
        .putObject("annotations")
        .put(REGISTRATION, join.registration())
        .put(NUMBER, Long.toString(join.number()))
        .put(NONCE, join.nonceHash());
    lease.putObject("spec").put("holderIdentity", holder);
    return hub.apply(path, lease, ApiClient.Option.FORCE);
  }
}
