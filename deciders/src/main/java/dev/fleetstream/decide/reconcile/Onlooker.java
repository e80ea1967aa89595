package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.Finding;
import java.util.List;

/**
 * Takes in what is only watched: for a cluster's spec.observe, where the log is the record, and for
 * {@link StorageClasses}.
 */
record Onlooker(Member member) {
  void changed(ObjectChange change) {
    new StorageClasses(member).changed(change);
    member.step.note(Finding.Observed, "recorded for " + purpose(change.getObject().getKind()));
  }

  void listed(Listed list) {
    new StorageClasses(member).listed(list);
    member.step.note(
        Finding.Observed,
        "a complete list of "
            + Identity.api(list.getApiVersion(), list.getKind())
            + " for "
            + purpose(list.getKind()));
  }

  void failed(WatchFailure failure) {
    member.step.note(
        Finding.Unobserved,
        "%s: cannot watch %s: %s"
            .formatted(
                purpose(failure.getKind()),
                Identity.api(failure.getApiVersion(), failure.getKind()),
                failure.getMessage()));
  }

  private String purpose(String kind) {
    return kind.equals("StorageClass")
            && member.state.getObserved().stream().noneMatch(scope -> scope.getKind().equals(kind))
        ? "the health of PersistentVolumeClaims"
        : "spec.observe";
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
