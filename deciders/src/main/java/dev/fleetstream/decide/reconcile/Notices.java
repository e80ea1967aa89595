package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.objects.ObjectRefs;
import java.util.Optional;

/** What users should know of an object that is not quite as its manifest says, and is no fault. */
final class Notices {
  private Notices() {}

  static Optional<String> of(TrackedObject object, PluginClaim claim) {
    if (ChartCrds.givesWay(object, claim, Claims.speaker(object))) {
      return Optional.of(ChartCrds.notice(object, claim));
    }
    return object.getWarnings().stream()
        .findFirst()
        .map(
            first ->
                ObjectRefs.describe(object.getRef())
                    + ": "
                    + String.join(", ", object.getWarnings()));
  }
}
