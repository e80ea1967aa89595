package dev.fleetstream.decide.placement.store;

import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Step;
import org.jspecify.annotations.Nullable;

/**
 * The hub record behind an assignment or a withdrawal, and the field manager behind that record.
 */
public record HubCause(Position position, @Nullable String changedBy) {
  /** The step's own record, where no field manager is known. */
  public static HubCause of(Step step) {
    return new HubCause(step.position(), null);
  }
}
