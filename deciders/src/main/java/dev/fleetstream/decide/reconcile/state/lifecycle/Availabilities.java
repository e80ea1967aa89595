package dev.fleetstream.decide.reconcile.state.lifecycle;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Availability;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Follows the {@link PodAvailability} of workloads, owned or hooked. */
public record Availabilities(ClusterTables tables, ObjectRole role) {
  /**
   * Null unless the object is a workload. Call it before the new version replaces the last seen.
   */
  public @Nullable Availability next(
      ObjectRef ref, @Nullable Availability known, JsonNode workload) {
    if (!PodAvailability.appliesTo(ref)) {
      return null;
    }
    long now = tables.step.now();
    // A store of 0.1.0 has only the JSON.
    JsonNode last = known == null ? tables.live(role).get(role.idOf(ref)) : null;
    Availability before = last == null ? known : PodAvailability.next(null, last, now);
    Availability next = PodAvailability.next(before, workload, now);
    if (next.getGraceUntil() > (before == null ? 0 : before.getGraceUntil())) {
      tables.step.timers().set(next.getGraceUntil(), role.healthTimer, role.idOf(ref));
    }
    return next;
  }
}
