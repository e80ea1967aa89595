package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.schemas.json.Json;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * spec.dependsOn: a plugin comes to a cluster after those that it names, and leaves before them.
 */
record Dependencies(Fleet fleet) {
  /** What is wrong with a plugin's dependencies on every cluster. */
  record Fault(InstallationState state, String why) {}

  /**
   * Takes in a plugin's spec, and has the plugins that it bears on looked at again.
   *
   * @param cameOrWent the plugin itself is new, or has been deleted
   */
  void declare(PluginEntry plugin, boolean cameOrWent) {
    List<String> before = plugin.getDependsOn();
    plugin.setDependsOn(
        Json.parse(plugin.getSpec())
            .path("dependsOn")
            .valueStream()
            .map(JsonNode::asString)
            .toList());
    if (cameOrWent || !before.equals(plugin.getDependsOn())) {
      for (String other : fleet.plugins.ids()) {
        if (before.contains(other)
            || path(other, plugin.getObject().getName(), new HashSet<>()).isPresent()) {
          fleet.spread(fleet.plugins.require(other));
        }
      }
    }
  }

  Optional<Fault> fault(String plugin) {
    return cycle(plugin)
        .map(
            cycle ->
                new Fault(
                    InstallationState.Failed,
                    "spec.dependsOn forms a cycle: " + cycle + ". Take one of them out"))
        .or(
            () ->
                of(plugin).stream()
                    .filter(
                        name ->
                            fleet.plugins.get(name) == null
                                || fleet.plugins.require(name).getDeleted())
                    .findFirst()
                    .map(
                        name ->
                            new Fault(
                                InstallationState.Waiting,
                                "spec.dependsOn names "
                                    + name
                                    + ", but the hub has no such FleetPlugin")));
  }

  /** The first dependency that is not healthy on the cluster, or whose own upgrade comes first. */
  Optional<Fault> unmet(PluginEntry plugin, Messages.Pair pair) {
    Pairing pairing = pair.pairing();
    boolean upgrade = pairing.getRunning() > 0 && pairing.getGranted() > pairing.getRunning();
    for (String name : of(pair.plugin())) {
      Pairing other = fleet.pairings(name).get(pair.clusterName());
      if (other == null) {
        return waitingFor(name, "which is not placed on this cluster");
      }
      if (other.getRemoving() || Messages.Leave.HOLD.wasSent(other)) {
        return waitingFor(name, "which is leaving this cluster");
      }
      if (!Census.isWell(other)) {
        return waitingFor(name, "which is not Healthy here yet");
      }
      PluginEntry needed = fleet.plugins.require(name);
      if (upgrade && needed.getProblem() != null) {
        return waitingFor(name, "whose latest spec is not in force");
      }
      if (upgrade && other.getRevision() != needed.getProgress().getTarget()) {
        return waitingFor(
            name,
            "whose revision "
                + needed.getProgress().getTarget()
                + " has not come to this cluster yet");
      }
    }
    return upgrade && !plugin.getDependsOn().isEmpty()
        ? companions(plugin, pair)
        : Optional.empty();
  }

  /** Specs that are applied together arrive one by one, in any order. */
  private Optional<Fault> companions(PluginEntry plugin, Messages.Pair pair) {
    long ready =
        new Revisions(fleet, plugin)
            .find(pair.pairing().getGranted())
            .map(revision -> Instant.parse(revision.getCreated()).toEpochMilli() + Grace.MILLIS)
            .orElse(0L);
    if (ready > fleet.step.now()) {
      fleet.step.timers().set(ready, Pairings.WAKE, pair.clusterName());
    } else if (!fleet.hub().getCatchingUp()) {
      return Optional.empty();
    }
    return waitingFor(plugin.getDependsOn().get(0), "whose own upgrade may be about to arrive");
  }

  /**
   * A plugin on the cluster that this one may not leave before. Within a cycle none could ever go.
   */
  Optional<String> dependent(Messages.Pair pair) {
    return pair.cluster().getPaired().stream()
        .filter(
            other ->
                of(other).contains(pair.plugin())
                    && path(pair.plugin(), other, new HashSet<>()).isEmpty())
        .filter(
            other -> {
              Pairing pairing = fleet.pairings(other).require(pair.clusterName());
              return pairing.getToken() != 0 && !Messages.Leave.HAND_OVER.wasSent(pairing);
            })
        .findFirst();
  }

  private static Optional<Fault> waitingFor(String plugin, String why) {
    return Optional.of(
        new Fault(InstallationState.Waiting, "it depends on the plugin " + plugin + ", " + why));
  }

  private Optional<String> cycle(String plugin) {
    return path(plugin, plugin, new HashSet<>());
  }

  private Optional<String> path(String from, String to, Set<String> seen) {
    for (String next : seen.add(from) ? of(from) : List.<String>of()) {
      Optional<String> rest = next.equals(to) ? Optional.of(to) : path(next, to, seen);
      if (rest.isPresent()) {
        return Optional.of(from + " -> " + rest.get());
      }
    }
    return Optional.empty();
  }

  private List<String> of(String plugin) {
    PluginEntry entry = fleet.plugins.get(plugin);
    return entry == null ? List.of() : entry.getDependsOn();
  }
}
