package dev.fleetstream.decide.placement.selection;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import org.jspecify.annotations.Nullable;

/** Whether a plugin belongs on a cluster, and why. */
public sealed interface SelectionResult {
  /** It does. */
  record Selected(Conclusion why) implements SelectionResult {}

  /** It does not. */
  record NotSelected(Conclusion why) implements SelectionResult {}

  /** Someone else places the plugin, so its selector does not apply. */
  record HandedOver() implements SelectionResult {}

  /** It cannot be told. The plugin is then neither installed nor removed. */
  record Undecided(InstallationState state, Conclusion why) implements SelectionResult {
    /** For a cluster whose facts are needed, and which has not answered. */
    public static Undecided withoutContact(@Nullable ClusterReport facts) {
      return facts == null || facts.getProblem() == null
          ? new Undecided(InstallationState.Waiting, PlacementReason.AwaitsFirstContact.with())
          : new Undecided(
              InstallationState.Unreachable,
              PlacementReason.ClusterCannotBeReached.with(facts.getProblem()));
    }
  }

  /** Whether a cluster that has the plugin keeps it. */
  default boolean mayStay() {
    return this instanceof Selected || this instanceof Undecided;
  }
}
