package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.Availability;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.schemas.json.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Follows the {@link PodAvailability} of workloads.
 *
 * @param lastSeen their JSON, which must not have been replaced by the new version yet
 * @param timer rings when a grace ends
 */
record Availabilities(Step step, Table<Text> lastSeen, String timer) {
  Availability next(String id, @Nullable Availability known, JsonNode workload) {
    Text last = known == null ? lastSeen.get(id) : null;
    Availability before =
        last == null ? known : PodAvailability.next(null, Json.parse(last.getValue()), step.now());
    Availability next = PodAvailability.next(before, workload, step.now());
    if (next.getGraceUntil() > (before == null ? 0 : before.getGraceUntil())) {
      step.timers().set(next.getGraceUntil(), timer, id);
    }
    return next;
  }
}
