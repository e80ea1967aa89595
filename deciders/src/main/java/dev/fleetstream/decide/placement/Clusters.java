package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Holdings;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.kube.objects.ObservedScopes;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Objects;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes in FleetClusters, and what reconcile reports of the clusters themselves. */
final class Clusters implements Roster {
  private final Fleet fleet;
  private final Pairings pairings;
  private final HubWriter writer;

  Clusters(Fleet fleet, Pairings pairings, HubWriter writer) {
    this.fleet = fleet;
    this.pairings = pairings;
    this.writer = writer;
  }

  @Override
  public void changed(HubChange change) {
    ClusterEntry known = fleet.clusters.get(change.getName());
    boolean wentBack =
        new RestoreDetector(fleet).wentBack(change, known == null ? null : known.getObject());
    if (change.getJson() == null) {
      if (known != null && known.getObject().getUid().equals(change.getUid())) {
        remove(known);
      }
      return;
    }
    if (known != null && !wentBack && !known.getObject().getUid().equals(change.getUid())) {
      // It may have come from a backup, with a store whose picture of the cluster is as old.
      remove(known);
      known = null;
    }
    JsonNode json = Json.parse(change.getJson());
    ClusterEntry cluster = known == null ? new ClusterEntry() : known;
    String before = known == null ? "" : inputs(known);
    Membership told = known == null ? null : membership(known);
    cluster.setObject(HubObjects.of(change, json, known == null ? null : known.getObject()));
    cluster.setSpec(Json.write(json.path("spec")));
    // It steers placement, and is nothing for templates to read.
    String approval = cluster.getObject().getAnnotations().remove(WellKnownKeys.APPROVED_REMOVALS);
    // Nor are these, which change whenever an agent gets a new manifest.
    cluster
        .getObject()
        .getAnnotations()
        .keySet()
        .removeIf(key -> key.startsWith(WellKnownKeys.AGENT_PREFIX));
    if (known == null) {
      cluster.setPaired(List.of());
      cluster.setWaiting(List.of());
      cluster.setWrites(HubWrites.newBuilder().build());
      fleet.clusters.put(change.getName(), cluster);
    }
    cluster.getWrites().setStatus(HubObjects.status(json));
    if (change.getListId() != null) {
      HubWriter.listed(cluster.getWrites());
    }

    Membership membership = membership(cluster);
    if (!membership.equals(told)) {
      fleet.tell(change.getName(), ClusterEvent.newBuilder().setMembership(membership));
      StatusRequests.expectReport(fleet, cluster);
    }
    Cause cause = new Cause(fleet.step.position(), change.getChangedBy());
    followRestore(cluster, wentBack ? before : null);
    if (approval != null) {
      approve(cluster, approval, cause);
    }
    if (inputs(cluster).equals(before)) {
      fleet.step.note(
          Finding.Filtered,
          "neither spec, labels nor annotations changed",
          change.getName(),
          null,
          null);
    } else {
      pairings.placeAllOn(cluster, cause);
    }
    announce(cluster);
  }

  /**
   * Holds the cluster's plugins for as long as a restore of the hub has made it another.
   *
   * @param before what it was, if this change is a restore
   */
  private void followRestore(ClusterEntry cluster, @Nullable String before) {
    String name = cluster.getObject().getName();
    if (before != null && !before.equals(inputs(cluster))) {
      cluster.setBeforeRestore(requireNonNullElse(cluster.getBeforeRestore(), before));
      fleet.plugins.ids().forEach(plugin -> new RestoreHolds(fleet, plugin).hold(name));
    }
    if (inputs(cluster).equals(cluster.getBeforeRestore())) {
      cluster.setBeforeRestore(null);
      fleet.plugins.ids().stream()
          .filter(plugin -> fleet.plugins.require(plugin).getBeforeRestore() == null)
          .forEach(plugin -> new RestoreHolds(fleet, plugin).release(name));
    }
  }

  /**
   * "PLUGIN:ID" releases a plugin that the hub no longer has, and that so has no annotation of its
   * own.
   */
  private void approve(ClusterEntry cluster, String approval, Cause cause) {
    String name = cluster.getObject().getName();
    for (String plugin : cluster.getPaired()) {
      RestoreHolds holds = new RestoreHolds(fleet, plugin);
      if (holds.number(name).stream().anyMatch(number -> approval.equals(plugin + ":" + number))
          && fleet.plugins.require(plugin).getDeleted()) {
        holds.approve(name, cause);
        fleet.step.note(Finding.Approved, "the approval covers this cluster", name, plugin, null);
        pairings.place(plugin, cluster, cause);
      }
    }
  }

  @Override
  public void listed(HubListed listed) {
    new RestoreDetector(fleet).listed(listed);
    for (String name : fleet.clusters.ids()) {
      ClusterEntry cluster = fleet.clusters.require(name);
      if (!fleet.hub().getIncomplete() && HubObjects.isMissingFrom(listed, cluster.getObject())) {
        remove(cluster);
      }
    }
  }

  void reported(String name, ClusterReport facts) {
    ClusterEntry cluster = fleet.clusters.get(name);
    if (cluster == null) {
      fleet.step.note(Finding.Stale, "the cluster has left the fleet", name, null, null);
      return;
    }
    String before = identity(cluster);
    if (before != null && facts.getIdentity() != null && !before.equals(facts.getIdentity())) {
      cluster
          .getPaired()
          .forEach(
              plugin ->
                  new Renders(fleet, plugin).clusterReplaced(fleet.pairings(plugin).require(name)));
    }
    cluster.setFacts(facts);
    pairings.placeAllOn(cluster, new Cause(fleet.step.position(), null));
    // Last, so that nothing is written that was rendered for the cluster before this one.
    new Identities(fleet).move(name, before, facts.getIdentity());
    announce(cluster);
  }

  void reported(String name, Holdings holdings) {
    ClusterEntry cluster = fleet.clusters.get(name);
    if (cluster == null) {
      fleet.step.note(Finding.Stale, "the cluster has left the fleet", name, null, null);
      return;
    }
    Unwanted before = Fleet.unwanted(cluster);
    cluster.setHoldings(holdings);
    if (!Objects.equals(before, holdings.getUnwanted())) {
      fleet.announce(cluster);
    }
    writer.touch(FleetKind.CLUSTER, name);
    fleet.step.note(Finding.Reported, "its watched kinds and unwanted objects", name, null, null);
  }

  private void remove(ClusterEntry cluster) {
    String name = cluster.getObject().getName();
    fleet.clusters.remove(name);
    new Identities(fleet).move(name, identity(cluster), null);
    pairings.forgetAllOn(cluster);
    fleet.tell(name, ClusterEvent.newBuilder().setMembership(new Membership(null, List.of())));
    fleet.publish(FleetKind.CLUSTER, name, null);
    fleet.step.note(
        Finding.Withdrawn, "the cluster left the fleet; its objects stay", name, null, null);
  }

  private void announce(ClusterEntry cluster) {
    fleet.announce(cluster);
    writer.touch(FleetKind.CLUSTER, cluster.getObject().getName());
  }

  private static @Nullable String identity(ClusterEntry cluster) {
    return cluster.getFacts() == null ? null : cluster.getFacts().getIdentity();
  }

  /** A hash of all that its assignments depend on. */
  private static String inputs(ClusterEntry cluster) {
    return Sha256.of(
        Json.array()
            .add(cluster.getSpec())
            .add(Json.tree(cluster.getObject().getLabels()))
            .add(Json.tree(cluster.getObject().getAnnotations())));
  }

  static Membership membership(ClusterEntry cluster) {
    ClusterSpec spec = Json.bind(Json.parse(cluster.getSpec()), ClusterSpec.class);
    return new Membership(
        spec.connection().asRecord(cluster.getObject().getName()),
        Stream.ofNullable(spec.observe())
            .flatMap(List::stream)
            .map(kind -> ObservedScopes.of(kind.apiVersion(), kind.kind(), kind.namespace()))
            .distinct()
            .toList());
  }
}
