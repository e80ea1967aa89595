package dev.fleetstream.decide.reconcile.intake;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.state.ClusterState;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.decide.reconcile.render.RenderScheduler;
import dev.fleetstream.decide.reconcile.state.cluster.ClusterInfo;
import dev.fleetstream.decide.reconcile.state.lifecycle.CommandWindow;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.Objects;
import java.util.Set;

/** Takes in what a watcher or placement knows of the cluster as a whole. */
public record ClusterFactsHandler(
    ClusterTables tables,
    ClusterInfo cluster,
    CommandWindow window,
    RenderScheduler renders,
    ObserveOnlyEvents observeOnly,
    ClusterChanges changes) {
  public void learn(ClusterFacts facts) {
    ClusterReport before = cluster.report();
    boolean first = tables.state.getIdentity() == null;
    if (facts.getReachable()) {
      reached(facts);
    } else {
      cluster.unreachable(requireNonNullElse(facts.getProblem(), "the cluster does not answer"));
    }
    tables.markAllPluginsDirty();
    ClusterReport after = cluster.report();
    boolean news = first || !after.equals(before);
    if (news) {
      observeOnly.checkKinds();
      tables.tellPlacement(Report.newBuilder().setFacts(after));
    }
    if (first) {
      // Placement may have taken in a report from before the cluster left the fleet and came back.
      tables.dirty.unwantedObjects();
    }
    String answer = requireNonNullElse(tables.state.getUnreachable(), "the cluster answers");
    tables.step.note(
        news
            ? ReconcileReason.ClusterFactsChanged.with(answer)
            : ReconcileReason.ClusterFactsUnchanged.with(answer));
  }

  public void cleared(Clearance clearance) {
    cluster.cleared(clearance);
    tables.step.note(
        clearance.getRefusal() == null
            ? ReconcileReason.IdentityCleared.with()
            : ReconcileReason.IdentityRefused.with(clearance.getRefusal()));
    tables.markAllPluginsDirty();
    renders.resume();
  }

  private void reached(ClusterFacts facts) {
    ClusterState state = tables.state;
    if (state.getUnreachable() != null) {
      window.retryNow();
    }
    String identity = requireNonNullElse(facts.getIdentity(), "");
    boolean replaced = state.getIdentity() != null && !state.getIdentity().equals(identity);
    boolean upgraded = !Objects.equals(state.getVersion(), facts.getVersion());
    cluster.reached(identity, facts.getVersion());
    if (replaced) {
      changes.clusterReplaced();
    }
    Set<String> changed = cluster.storeApis(facts, changes::apiRemoved);
    for (String plugin : tables.installations.ids()) {
      Installation installation = tables.installation(plugin);
      boolean affected =
          replaced
              || installation.getApis().stream().anyMatch(changed::contains)
              || (installation.getReadsFacts() && (upgraded || !changed.isEmpty()));
      if (installation.getStale()) {
        renders.request(plugin, WriteCause.of(installation));
      } else if (affected && tables.assignments.get(plugin) != null) {
        renders.request(plugin, WriteCause.at(tables.step.position()));
      }
    }
  }
}
