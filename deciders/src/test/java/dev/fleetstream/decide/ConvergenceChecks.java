package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.isLabelled;
import static dev.fleetstream.decide.Invariants.isOurs;
import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.schemas.json.Json;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Compares the commands and the members of a {@link RandomFleet} with its {@link Oracle}. */
final class ConvergenceChecks implements FaultySimulation.Observer {

  /** The UIDs of the objects that only an approval can have deleted. */
  final Set<String> needApproval = new HashSet<>();

  private final FaultySimulation fleet;
  private final Oracle oracle;

  /** The UIDs of the objects that may stay, as nothing tells Fleetstream that it made them. */
  private final Set<String> unattributable = new HashSet<>();

  /** The UIDs of the objects that have been reported as unwanted, and so are known. */
  private final Set<String> reported = new HashSet<>();

  ConvergenceChecks(FaultySimulation fleet, Oracle oracle) {
    this.fleet = fleet;
    this.oracle = oracle;
  }

  @Override
  public void sent(Command command) {
    CommandHeader header = command.getHeader();
    String cluster = header.getCluster();
    String name = header.getObject().getName();
    if (header.getAction() == Action.Delete) {
      require(!oracle.isSurelyWanted(cluster, name), "a wanted object is deleted", header);
      require(!needApproval.contains(command.getUid()), "a deletion is not held", header);
    } else if (header.getAction() == Action.Apply) {
      require(
          oracle.mayBeWanted(cluster, name, Json.text(Json.parse(command.getBody()), "/data/k")),
          "an older revision is applied",
          header);
    }
  }

  /** A documented limit: a stalled applier adopts an object that its plugin has dropped. */
  @Override
  public void wrote(CommandHeader command, JsonNode before, JsonNode after) {
    if (before != null
        && !isOurs(before)
        && command.getAction() == Action.Apply
        && !fleet.invariants().isInFlight(command)
        && !oracle.isSurelyWanted(command.getCluster(), command.getObject().getName())) {
      unattributable.add(uid(before));
    }
  }

  /** A documented limit: a stalled applier creates an object again, and the answer is lost. */
  @Override
  public void createdUnreported(JsonNode object) {
    unattributable.add(uid(object));
  }

  void checkAtRest() {
    Set<String> installations = new TreeSet<>();
    for (ModelCluster cluster : fleet.clusters.values()) {
      checkObjects(cluster);
      oracle
          .pluginsOn(cluster.name)
          .forEach(plugin -> installations.add("installation/" + cluster.name + "/" + plugin));
    }
    fleet.installations.forEach(
        (key, status) ->
            require(
                status.getState() == InstallationState.Healthy
                    || status.getState() == InstallationState.Applied,
                "an installation has not come to rest",
                status));
    same(fleet.installations.keySet(), installations, "the installations are wrong");
    // Placement goes on sending what a slow hub does not answer.
    fleet.tasks.stream()
        .skip(fleet.isHubSlow() ? 1 : 0)
        .forEach(
            task -> same(Timers.wakes(task.store), List.of(), "a timer runs in a fleet at rest"));
    fleet.invariants().checkAtRest();
  }

  /** For when the writes to the hub have come to rest too. */
  void checkTheHub() {
    fleet.hub.objects.forEach(
        (name, object) ->
            require(
                !object.path("metadata").has("deletionTimestamp"),
                "a deleted plugin is still on the hub",
                name));
    fleet.clusters.values().forEach(this::checkUnwanted);
  }

  /** The label is seen in the kinds that a plugin has there, and on objects that are known. */
  private void checkUnwanted(ModelCluster cluster) {
    Set<String> desired = oracle.desired(cluster.name).keySet();
    List<String> kinds = desired.stream().map(RandomFleet::kind).toList();
    Map<String, ObjectNode> unwanted = new TreeMap<>(cluster.objects);
    unwanted.values().removeIf(object -> !isLabelled(object) || desired.contains(name(object)));
    fleet
        .invariants()
        .checkUnwanted(
            cluster.name,
            unwanted.keySet().stream()
                .filter(
                    key ->
                        kinds.contains(Json.text(unwanted.get(key), "/kind"))
                            || reported.contains(uid(unwanted.get(key))))
                .toList(),
            unwanted.keySet());
    fleet
        .invariants()
        .reportedUnwanted(cluster.name)
        .forEach(key -> reported.add(uid(unwanted.get(key))));
  }

  private void checkObjects(ModelCluster cluster) {
    Map<String, String> desired = oracle.desired(cluster.name);
    desired.replaceAll((name, value) -> value + " " + oracle.tier(cluster.name));
    Map<String, String> actual = new TreeMap<>();
    for (JsonNode object : cluster.objects.values()) {
      if (!desired.containsKey(name(object))) {
        require(
            !(isLabelled(object) || isOurs(object)) || unattributable.contains(uid(object)),
            "an object is left over",
            name(object) + " on " + cluster.name);
      } else if (isLabelled(object)) {
        actual.put(
            name(object),
            Json.text(object, "/data/k") + " " + Json.text(object, "/metadata/labels/tier"));
        same(
            object.at("/metadata/labels").has("hooked"),
            oracle.isHooked(cluster.name, name(object)),
            "the hook on " + name(object) + " is wrong");
      }
    }
    same(actual, desired, cluster.name + " is not as desired");
  }

  private static String name(JsonNode object) {
    return Json.text(object, "/metadata/name");
  }

  private static String uid(JsonNode object) {
    return Json.text(object, "/metadata/uid");
  }
}
