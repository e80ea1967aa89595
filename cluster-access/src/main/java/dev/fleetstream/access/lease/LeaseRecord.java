package dev.fleetstream.access.lease;

import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.time.Instant;
import java.time.format.DateTimeFormatter;
import java.time.format.DateTimeFormatterBuilder;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * What the Lease says.
 *
 * @param holder empty if the Lease is free
 * @param renewTime by its writer's clock, so only a change of it means anything
 * @param processes those of the holder that have not stopped cleanly, each with the number of the
 *     renewal at which it last wrote
 */
record LeaseRecord(
    String resourceVersion,
    String holder,
    String description,
    int transitions,
    String renewTime,
    Map<String, Long> processes) {
  /** With this version an apply creates a missing object, and is refused for an existing one. */
  static final LeaseRecord ABSENT = new LeaseRecord("1", "", "", 0, "", Map.of());

  private static final String DESCRIPTION = "fleetstream.dev/installation";
  private static final String PROCESS = "process.fleetstream.dev/";
  private static final DateTimeFormatter MICRO_TIME =
      new DateTimeFormatterBuilder().appendInstant(6).toFormatter();

  /** A process that has left this many renewals to the others lists itself again. */
  private static final int RELIST_AFTER = 30;

  private static final int DEAD_AFTER = 2 * RELIST_AFTER;

  static LeaseRecord of(JsonNode lease) {
    Map<String, String> annotations = Json.strings(lease.at("/metadata/annotations"));
    Map<String, Long> processes = new TreeMap<>();
    annotations.forEach(
        (key, value) -> {
          if (key.startsWith(PROCESS) && value.matches("[0-9]{1,18}")) {
            processes.put(key.substring(PROCESS.length()), Long.valueOf(value));
          }
        });
    String holder = Json.text(lease, "/spec/holderIdentity");
    return new LeaseRecord(
        Json.text(lease, "/metadata/resourceVersion"),
        holder,
        annotations.getOrDefault(DESCRIPTION, holder),
        lease.at("/spec/leaseTransitions").asInt(0),
        Json.text(lease, "/spec/renewTime"),
        processes);
  }

  boolean isSameRenewalAs(LeaseRecord other) {
    return holder.equals(other.holder) && renewTime.equals(other.renewTime);
  }

  boolean lists(LeaseHolder self) {
    Long last = processes.get(self.process());
    return holder.equals(self.identity()) && last != null && renewals() - last < RELIST_AFTER;
  }

  /**
   * Takes, joins or renews the Lease.
   *
   * @param due only a renewal that is due counts, so that the count follows the time
   */
  LeaseRecord heldBy(LeaseHolder self, boolean due) {
    boolean held = holder.equals(self.identity());
    long renewal = held ? renewals() + (due ? 1 : 0) : 0;
    Map<String, Long> alive = new TreeMap<>(held ? processes : Map.of());
    alive.values().removeIf(last -> renewal - last > DEAD_AFTER);
    alive.put(self.process(), renewal);
    return new LeaseRecord(
        resourceVersion,
        self.identity(),
        self.description(),
        held ? transitions : transitions + 1,
        MICRO_TIME.format(Instant.now()),
        alive);
  }

  /** The last process to leave frees the Lease. */
  LeaseRecord leftBy(LeaseHolder self) {
    Map<String, Long> rest = new TreeMap<>(processes);
    rest.remove(self.process());
    return new LeaseRecord(
        resourceVersion, rest.isEmpty() ? "" : holder, description, transitions, renewTime, rest);
  }

  ObjectNode manifest(Duration duration) {
    ObjectNode lease =
        Json.object().put("apiVersion", HubLease.PATH.apiVersion()).put("kind", "Lease");
    ObjectNode annotations =
        lease
            .putObject("metadata")
            .put("namespace", HubLease.PATH.namespace())
            .put("name", HubLease.PATH.name())
            .put("resourceVersion", resourceVersion)
            .putObject("annotations")
            .put(DESCRIPTION, description);
    processes.forEach((process, last) -> annotations.put(PROCESS + process, last.toString()));
    lease
        .putObject("spec")
        .put("holderIdentity", holder)
        .put("leaseDurationSeconds", duration.toSeconds())
        .put("leaseTransitions", transitions)
        .put("renewTime", renewTime);
    return lease;
  }

  private long renewals() {
    return processes.values().stream().mapToLong(Long::longValue).max().orElse(0);
  }
}
