package dev.fleetstream.decide.placement.handlers;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.StatusReply;
import dev.fleetstream.avro.StatusRequest;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.assign.BindingUpdater;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.clusters.ClusterIdentities;
import dev.fleetstream.decide.placement.clusters.ClusterStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.content.ChunkDistributor;
import dev.fleetstream.decide.placement.holds.PruneHolds;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.ClusterEvents;
import dev.fleetstream.decide.placement.store.HubCause;
import dev.fleetstream.decide.placement.store.PlacementCounter;
import dev.fleetstream.schemas.reason.PlacementReason;
import java.util.stream.Stream;

/**
 * Takes in reconcile's reports on a cluster's plugins. Where they do not come, it finds what Kafka
 * has lost and sends that again. A status request travels behind what it asks about, on one
 * partition, so what the reply lacks is lost and not late.
 */
public record InstallationReportHandler(
    Step step,
    PluginStore plugins,
    ClusterStore clusters,
    ClusterIdentities identities,
    BindingStore bindings,
    ChunkDistributor chunks,
    PruneHolds pruneHolds,
    BindingUpdater updater) {

  public void reported(String name, InstallationReport report) {
    StoredCluster cluster = clusters.find(name);
    Binding binding = bindings.find(report.getPlugin(), name);
    if (cluster == null
        || binding == null
        || !binding.isOnCluster()
        || binding.entry().getToken() != report.getToken()) {
      step.note(PlacementReason.ReportOutdated.with(), name, report.getPlugin(), null);
      return;
    }
    step.note(
        report.getGone()
            ? PlacementReason.RemovalReported.with()
            : PlacementReason.ReportReceived.with(report.getState()),
        name,
        report.getPlugin(),
        null);
    if (report.getIncomplete() && report.getState() == InstallationState.Applying) {
      // Reconcile may lack a chunk, which only the reply to a status request shows.
      cluster.expectReport();
    }
    StoredPlugin plugin = plugins.find(report.getPlugin());
    boolean pruneApproved =
        plugin != null
            && report.getHeldPrune() != null
            && pruneHolds.reported(plugin, report.getHeldPrune(), binding.sentRevision());
    updater.report(cluster, report, pruneApproved);
  }

  public void requestIfOverdue(StoredCluster cluster) {
    if (!cluster.isReportOverdue()) {
      return;
    }
    cluster.stopExpectingReport();
    boolean unanswered = cluster.entry().getStatusRequested();
    if (unanswered) {
      // Reconcile does not reply for a cluster that it has never heard of.
      ClusterEvents.send(
          step, cluster.name(), ClusterEvent.newBuilder().setMembership(cluster.membership()));
    }
    if (unanswered
        || cluster.facts() == null
        || sentTo(cluster).anyMatch(entry -> !entry.getReportedHealthy())) {
      request(cluster, cluster.facts() == null);
    }
  }

  /** With {@code everything}, reconcile also repeats its reports on the cluster itself. */
  void request(StoredCluster cluster, boolean everything) {
    ClusterEvents.send(
        step,
        cluster.name(),
        ClusterEvent.newBuilder()
            .setStatusRequest(new StatusRequest(PlacementCounter.TOKEN.get(step), everything)));
    cluster.statusRequestSent();
  }

  public void replied(StoredCluster cluster, StatusReply reply) {
    step.note(PlacementReason.StatusRequestAnswered.with(), cluster.name(), null, null);
    cluster.statusRequestAnswered();
    String identity = cluster.identity();
    if (!reply.getCleared() && identity != null) {
      identities.sendClearances(identity);
    }
    for (String plugin : cluster.boundPlugins()) {
      Binding binding = bindings.require(plugin, cluster.name());
      long token = binding.entry().getToken();
      InstallationReport report =
          reply.getInstallations().stream()
              .filter(each -> each.getPlugin().equals(plugin) && each.getToken() == token)
              .findFirst()
              .orElse(null);
      if (report == null && binding.isOnCluster() && token <= reply.getToken()) {
        sendAgain(cluster, binding);
      } else if (report != null && !binding.reflects(report)) {
        reported(cluster.name(), report);
      }
    }
    if (sentTo(cluster).noneMatch(entry -> entry.getState() == InstallationState.Applying)) {
      cluster.stopExpectingReport();
    }
  }

  private void sendAgain(StoredCluster cluster, Binding binding) {
    step.note(PlacementReason.SentAgain.with(), cluster.name(), binding.plugin(), null);
    cluster.expectReport();
    Withdrawal withdrawal = binding.entry().getWithdrawal();
    if (withdrawal != null) {
      ClusterEvents.send(step, cluster.name(), ClusterEvent.newBuilder().setWithdrawal(withdrawal));
    } else {
      binding.messageLost();
      chunks.forgetSent(binding.plugin(), cluster.name());
      updater.place(binding.plugin(), cluster, HubCause.of(step));
    }
  }

  private Stream<BindingEntry> sentTo(StoredCluster cluster) {
    return cluster.boundPlugins().stream()
        .map(plugin -> bindings.require(plugin, cluster.name()))
        .filter(Binding::isOnCluster)
        .map(Binding::entry);
  }
}
