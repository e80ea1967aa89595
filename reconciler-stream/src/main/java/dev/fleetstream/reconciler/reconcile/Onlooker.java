package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.render.Identity;
import java.util.List;

/**
 * Takes in what is watched only for a cluster's spec.observe. The log is the record, so nothing is
 * stored.
 */
record Onlooker(Member member) {
  void changed(ObjectChange change) {
    member.step.note(Finding.Observed, "recorded for spec.observe");
  }

  void listed(Listed list) {
    member.step.note(
        Finding.Observed,
        "a complete list of "
            + Identity.api(list.getApiVersion(), list.getKind())
            + " for spec.observe");
  }

  void failed(WatchFailure failure) {
    member.step.note(
        Finding.Unobserved,
        "spec.observe: cannot watch %s: %s"
            .formatted(
                Identity.api(failure.getApiVersion(), failure.getKind()), failure.getMessage()));
  }

  /** A watcher passes over a kind that is not served, so a misspelt one would go unnoticed. */
  void checkKinds() {
    List<String> unserved =
        member.state.getObserved().stream()
            .map(scope -> Identity.api(scope.getApiVersion(), scope.getKind()))
            .distinct()
            .filter(api -> member.apis.get(api) == null)
            .toList();
    if (member.state.getIdentity() != null && !unserved.isEmpty()) {
      member.step.note(
          Finding.Unobserved,
          "spec.observe names "
              + String.join(", ", unserved)
              + ", which the cluster does not serve");
    }
  }
}
