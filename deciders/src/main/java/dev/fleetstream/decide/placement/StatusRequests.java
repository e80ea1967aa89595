package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.StatusReply;
import dev.fleetstream.avro.StatusRequest;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.schemas.reason.Finding;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Finds what Kafka has lost between placement and a cluster's reconcile, and sends it again. A
 * request follows what it asks about on one partition, so what the reply lacks is lost, not late.
 */
record StatusRequests(Fleet fleet, Shipments shipments, Pairings pairings) {
  /** A timer: ask a cluster whose reports have not settled. */
  static final String ASK = "status-request";

  private static final long PATIENCE_MILLIS = 90_000;

  /** The cluster has been sent something that it has to report on. */
  static void expectReport(Fleet fleet, ClusterEntry cluster) {
    if (cluster.getStatusRequestDue() == 0) {
      cluster.setStatusRequestDue(fleet.step.now() + PATIENCE_MILLIS);
      fleet.step.timers().set(cluster.getStatusRequestDue(), ASK, cluster.getObject().getName());
    }
  }

  void due(String name) {
    ClusterEntry cluster = fleet.clusters.get(name);
    if (cluster == null
        || cluster.getStatusRequestDue() == 0
        || cluster.getStatusRequestDue() > fleet.step.now()) {
      return;
    }
    cluster.setStatusRequestDue(0);
    if (cluster.getStatusRequested()) {
      // Reconcile does not reply for a cluster that it has never heard of.
      fleet.tell(name, ClusterEvent.newBuilder().setMembership(Clusters.membership(cluster)));
    }
    if (cluster.getStatusRequested()
        || cluster.getFacts() == null
        || sent(cluster).anyMatch(pairing -> !pairing.getSound())) {
      send(cluster, cluster.getFacts() == null);
    }
  }

  void send(ClusterEntry cluster, boolean everything) {
    fleet.tell(
        cluster.getObject().getName(),
        ClusterEvent.newBuilder()
            .setStatusRequest(
                new StatusRequest(fleet.step.counter("token").getValue(), everything)));
    cluster.setStatusRequested(true);
    expectReport(fleet, cluster);
  }

  void replied(String name, StatusReply reply) {
    ClusterEntry cluster = fleet.clusters.get(name);
    if (cluster == null) {
      fleet.step.note(Finding.Stale, "the cluster has left the fleet", name, null, null);
      return;
    }
    fleet.step.note(Finding.Observed, "the cluster's last reports", name, null, null);
    cluster.setStatusRequested(false);
    if (!reply.getCleared()
        && cluster.getFacts() != null
        && cluster.getFacts().getIdentity() != null) {
      new Identities(fleet).clear(cluster.getFacts().getIdentity());
    }
    for (String plugin : cluster.getPaired()) {
      Pairing pairing = fleet.pairings(plugin).require(name);
      Optional<InstallationReport> report =
          reply.getInstallations().stream()
              .filter(
                  each -> each.getPlugin().equals(plugin) && each.getToken() == pairing.getToken())
              .findFirst();
      if (report.isEmpty() && pairing.getToken() != 0 && pairing.getToken() <= reply.getToken()) {
        sendAgain(plugin, cluster, pairing);
      }
      report
          .filter(each -> !Pairings.knows(pairing, each))
          .ifPresent(each -> pairings.reported(name, each));
    }
    if (sent(cluster).noneMatch(pairing -> pairing.getState() == InstallationState.Applying)) {
      cluster.setStatusRequestDue(0);
    }
  }

  private void sendAgain(String plugin, ClusterEntry cluster, Pairing pairing) {
    String name = cluster.getObject().getName();
    fleet.step.note(
        Finding.Assigned,
        "what it was last sent did not arrive, and is sent again",
        name,
        plugin,
        null);
    expectReport(fleet, cluster);
    if (pairing.getWithdrawal() != null) {
      fleet.tell(name, ClusterEvent.newBuilder().setWithdrawal(pairing.getWithdrawal()));
      return;
    }
    // It then differs from any message, and still tells which kind was sent.
    pairing.setSent(pairing.getSent().strip() + " ");
    pairing.setControls("");
    shipments.forget(plugin, name);
    pairings.place(plugin, cluster, new Cause(fleet.step.position(), null));
  }

  private Stream<Pairing> sent(ClusterEntry cluster) {
    return cluster.getPaired().stream()
        .map(plugin -> fleet.pairings(plugin).require(cluster.getObject().getName()))
        .filter(pairing -> pairing.getToken() != 0);
  }
}
