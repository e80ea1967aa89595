package dev.fleetstream.decide.reconcile.intake;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.decide.reconcile.state.cluster.StorageClasses;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.List;

/**
 * Takes in what is only watched: for a cluster's spec.observe, where the log is the record, and for
 * {@link StorageClasses}.
 */
public record ObserveOnlyEvents(ClusterTables tables, StorageClasses storageClasses) {
  void changed(ObjectChange change) {
    storageClasses.changed(change);
    tables.step.note(ReconcileReason.OnlyRecorded.with(purpose(change.getObject().getKind())));
  }

  void listed(Listed list) {
    storageClasses.listed(list);
    tables.step.note(
        ReconcileReason.ObservedKindListed.with(
            Identity.api(list.getApiVersion(), list.getKind()), purpose(list.getKind())));
  }

  void failed(WatchFailure failure) {
    tables.step.note(
        ReconcileReason.ObservedKindUnwatchable.with(
            purpose(failure.getKind()),
            Identity.api(failure.getApiVersion(), failure.getKind()),
            failure.getMessage()));
  }

  private String purpose(String kind) {
    return kind.equals("StorageClass")
            && tables.state.getObserved().stream().noneMatch(scope -> scope.getKind().equals(kind))
        ? "the health of PersistentVolumeClaims"
        : "spec.observe";
  }

  /** A watcher passes over a kind that is not served, so a misspelt one would go unnoticed. */
  public void checkKinds() {
    List<String> unserved =
        tables.state.getObserved().stream()
            .map(scope -> Identity.api(scope.getApiVersion(), scope.getKind()))
            .distinct()
            .filter(api -> tables.apis.get(api) == null)
            .toList();
    if (tables.state.getIdentity() != null && !unserved.isEmpty()) {
      tables.step.note(ReconcileReason.ObservedKindNotServed.with(String.join(", ", unserved)));
    }
  }
}
