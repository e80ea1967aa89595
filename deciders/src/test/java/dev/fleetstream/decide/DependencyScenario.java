package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import com.google.common.collect.Maps;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * Plugins that depend on each other come, change, break and go, by "Dependencies" in
 * docs/rollouts.md. Each has one ConfigMap of its own name, and selects the label of that name.
 */
final class DependencyScenario extends Scenario {

  /** Each may depend on those before it. The order of their names is another. */
  private static final List<String> PLUGINS = List.of("store", "api", "web");

  private static final int DELETED = 0;

  /**
   * @param published the content of each plugin at the time
   * @param takenIn the oldest content of each that the deciding functions could be going by then
   */
  private record Content(
      boolean broken, Map<String, Integer> published, Map<String, Integer> takenIn) {}

  private final Map<String, SortedSet<String>> dependsOn = new HashMap<>();
  private final Map<String, Versions<Integer>> specs = new HashMap<>();

  /** Of all plugins. An object has its content's index as the key k. */
  private final List<Content> contents =
      new ArrayList<>(List.of(new Content(true, Map.of(), Map.of())));

  /** By cluster and plugin, as is the next. A delete ends an entry. */
  private final Map<List<String>, Integer> lastCommanded = new HashMap<>();

  /** The latest healthy content that the cluster has been written. */
  private final Map<List<String>, Integer> lastHealthy = new HashMap<>();

  DependencyScenario(long seed, int mostMoves) {
    super(seed, mostMoves);
  }

  @Override
  void begin() {
    dependsOn.put("store", new TreeSet<>());
    dependsOn.put("api", new TreeSet<>(Set.of("store")));
    dependsOn.put(
        "web",
        new TreeSet<>(pick(List.of(Set.of("api"), Set.of("store"), Set.of("api", "store")))));
    say("the dependencies are " + dependsOn);
    for (int count = 2 + random.nextInt(2); count > 0; count--) {
      join("c" + count, PLUGINS);
    }
    PLUGINS.forEach(plugin -> specs.put(plugin, versions(DELETED)));
    PLUGINS.forEach(this::publish);
  }

  @Override
  void change() {
    String plugin = pick(PLUGINS);
    switch (random.nextInt(10)) {
      case 0, 1, 2 -> publish(plugin);
      case 3, 4 -> PLUGINS.forEach(this::publish);
      case 5, 6, 7 -> toggleLabel(anyCluster(), plugin);
      case 8 -> delete(plugin);
      default -> drift(anyCluster(), "ConfigMap default/" + plugin);
    }
  }

  private void publish(String plugin) {
    if (onHub(plugin).at("/metadata/deletionTimestamp").isString()) {
      return;
    }
    int number = contents.size();
    boolean broken = random.nextInt(7) == 0;
    contents.add(
        new Content(
            broken,
            Maps.toMap(PLUGINS, each -> specs.get(each).latest()),
            Maps.toMap(PLUGINS, each -> specs.get(each).oldest())));
    specs.get(plugin).add(number);
    say(plugin + " has the content " + number + (broken ? ", which is broken" : ""));
    fleet.plugin(
        plugin,
        selecting(plugin)
            + """
            resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: '%s', broken: '%s'}}]
            health: [{target: {kind: ConfigMap}, healthy: "object.data.broken == 'false'"}]
            dependsOn: %s
            maxRemovals: 99
            """
                .formatted(plugin, number, broken, dependsOn.get(plugin)));
  }

  private void delete(String plugin) {
    if (specs.get(plugin).latest() != DELETED) {
      say(plugin + " is deleted");
      specs.get(plugin).add(DELETED);
      fleet.hub.delete(FleetKind.PLUGIN, plugin);
    }
  }

  @Override
  void check(Command command) {
    CommandHeader header = command.getHeader();
    String cluster = header.getCluster();
    String plugin = header.getObject().getName();
    if (header.getAction() == Action.Delete) {
      require(
          specs.get(plugin).any(content -> content == DELETED)
              || members.get(cluster).any(member -> !member.labels().contains(plugin)),
          "a wanted object is deleted",
          header);
      same(dependents(cluster, plugin), List.of(), plugin + " leaves " + cluster + " too early");
      lastCommanded.remove(List.of(cluster, plugin));
      return;
    }
    int number = appliedValue(command);
    Integer before = lastCommanded.put(List.of(cluster, plugin), number);
    require(before == null || before <= number, "an older content is applied", header);
    if (before == null || before < number) {
      // Only an upgrade waits for specs that are still on their way.
      Content content = contents.get(number);
      Map<String, Integer> least = before == null ? content.takenIn() : content.published();
      for (String dependency : dependsOn.get(plugin)) {
        require(
            lastHealthy.getOrDefault(List.of(cluster, dependency), -1) >= least.get(dependency),
            "a plugin precedes its dependency " + dependency,
            header);
      }
    }
  }

  @Override
  public void wrote(CommandHeader command, JsonNode before, JsonNode after) {
    List<String> installation = List.of(command.getCluster(), command.getObject().getName());
    if (after == null) {
      lastHealthy.remove(installation);
    } else if (Json.text(after, "/data/broken").equals("false")) {
      lastHealthy.put(installation, Integer.valueOf(Json.text(after, "/data/k")));
    }
  }

  private List<String> dependents(String cluster, String plugin) {
    return PLUGINS.stream()
        .filter(other -> dependsOn.get(other).contains(plugin))
        .filter(other -> !fleet.clusters.get(cluster).value(other).isEmpty())
        .toList();
  }

  @Override
  void checkAtRest() {
    for (String cluster : members.keySet()) {
      PLUGINS.forEach(plugin -> checkAtRest(cluster, plugin));
    }
    for (String plugin : PLUGINS) {
      if (specs.get(plugin).latest() == DELETED
          && members.keySet().stream().allMatch(cluster -> state(cluster, plugin) == null)) {
        require(onHub(plugin).isMissingNode(), "a deleted plugin is still on the hub", plugin);
      }
    }
  }

  private void checkAtRest(String cluster, String plugin) {
    String where = plugin + " on " + cluster;
    String value = fleet.clusters.get(cluster).value(plugin);
    if (!isWanted(cluster, plugin)) {
      if (dependents(cluster, plugin).isEmpty()) {
        same(value, "", where + " has not left");
        same(state(cluster, plugin), null, where + " is still shown");
        lastCommanded.remove(List.of(cluster, plugin));
      }
    } else if (dependsOn.get(plugin).stream().allMatch(each -> isHealthy(cluster, each))) {
      same(value, "" + specs.get(plugin).latest(), where + " is not up to date");
      same(
          state(cluster, plugin),
          isHealthy(cluster, plugin) ? InstallationState.Healthy : InstallationState.Applied,
          where + " has the wrong state");
    } else {
      Integer commanded = lastCommanded.get(List.of(cluster, plugin));
      if (commanded != null && !value.isEmpty()) {
        same(value, "" + commanded, where + " is not healed");
      }
      if (!value.equals("" + specs.get(plugin).latest())) {
        same(state(cluster, plugin), InstallationState.Waiting, where + " has the wrong state");
      }
    }
  }

  private boolean isWanted(String cluster, String plugin) {
    return specs.get(plugin).latest() != DELETED && hasLabel(cluster, plugin);
  }

  private boolean isHealthy(String cluster, String plugin) {
    int latest = specs.get(plugin).latest();
    return isWanted(cluster, plugin)
        && !contents.get(latest).broken()
        && fleet.clusters.get(cluster).value(plugin).equals("" + latest);
  }
}
