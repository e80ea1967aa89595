package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Holdings;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.ObservedScopes;
import dev.fleetstream.schemas.resource.ClusterSpec;
import dev.fleetstream.schemas.resource.FleetKind;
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
    if (change.getJson() == null) {
      if (known != null && known.getObject().getUid().equals(change.getUid())) {
        remove(known);
      }
      return;
    }
    JsonNode json = Json.parse(change.getJson());
    ClusterEntry cluster = known == null ? new ClusterEntry() : known;
    List<Object> before = known == null ? List.of() : inputs(known);
    Membership told = known == null ? null : membership(known);
    cluster.setObject(HubObjects.of(change, json, known == null ? null : known.getObject()));
    cluster.setSpec(Json.write(json.path("spec")));
    if (known == null) {
      cluster.setPaired(List.of());
      cluster.setWaiting(List.of());
      cluster.setWrites(HubWrites.newBuilder().build());
      fleet.clusters.put(change.getName(), cluster);
    }
    cluster.getWrites().setStatus(HubObjects.status(json));

    Membership membership = membership(cluster);
    if (!membership.equals(told)) {
      fleet.tell(change.getName(), ClusterEvent.newBuilder().setMembership(membership));
    }
    if (inputs(cluster).equals(before)) {
      fleet.step.note(
          Finding.Filtered,
          "neither spec, labels nor annotations changed",
          change.getName(),
          null,
          null);
    } else {
      pairings.placeAllOn(cluster, new Cause(fleet.step.position(), change.getChangedBy()));
    }
    announce(cluster);
  }

  @Override
  public void listed(HubListed listed) {
    for (String name : fleet.clusters.ids()) {
      ClusterEntry cluster = fleet.clusters.require(name);
      if (HubObjects.isMissingFrom(listed, cluster.getObject())) {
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
    new Identities(fleet).move(name, identity(cluster), facts.getIdentity());
    cluster.setFacts(facts);
    pairings.placeAllOn(cluster, new Cause(fleet.step.position(), null));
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

  private static List<Object> inputs(ClusterEntry cluster) {
    return List.of(
        cluster.getSpec(), cluster.getObject().getLabels(), cluster.getObject().getAnnotations());
  }

  private static Membership membership(ClusterEntry cluster) {
    ClusterSpec spec = Json.bind(Json.parse(cluster.getSpec()), ClusterSpec.class);
    return new Membership(
        spec.connection().asRecord(),
        Stream.ofNullable(spec.observe())
            .flatMap(List::stream)
            .map(kind -> ObservedScopes.of(kind.apiVersion(), kind.kind(), kind.namespace()))
            .distinct()
            .toList());
  }
}
