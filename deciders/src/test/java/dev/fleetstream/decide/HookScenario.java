package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.isOurs;
import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * Two plugins' hooks patch ConfigMaps and generate a Secret for each, by docs/hooks.md. Two of the
 * targets are foreign, and a third plugin owns the other.
 */
final class HookScenario extends Scenario {
  private static final List<String> HOOK_PLUGINS = List.of("first", "second");
  private static final List<String> FOREIGN = List.of("x", "y");
  private static final String OWNED = "owned";
  private static final List<String> APPS = List.of("a", "a", "b");

  /** What its owner has written: the label app, and the key k. */
  private record Target(String app, String value) {}

  /** A plugin's hooks, for the targets with this label app. */
  private record Hooks(String app, String value, boolean patches, boolean generates) {}

  private final Map<String, Hooks> hooks = new TreeMap<>();

  /** By cluster and name. */
  private final Map<String, Map<String, Target>> foreign = new TreeMap<>();

  private Target owned = new Target("a", "0");
  private int lastValue;

  HookScenario(long seed, int mostMoves) {
    super(seed, mostMoves);
  }

  @Override
  void begin() {
    for (String name : List.of("east", "west")) {
      ModelCluster cluster = join(name, List.of("first", "second", "owner"));
      foreign.put(name, new TreeMap<>());
      FOREIGN.forEach(target -> changeForeign(cluster, target));
    }
    publishOwner();
    HOOK_PLUGINS.forEach(this::publishHooks);
  }

  @Override
  void change() {
    ModelCluster cluster = fleet.clusters.get(anyCluster());
    String plugin = pick(HOOK_PLUGINS);
    switch (random.nextInt(14)) {
      case 0, 1, 2 -> publishHooks(plugin);
      case 3 -> {
        if (hooks.remove(plugin) != null) {
          say(plugin + " is deleted");
          fleet.hub.delete(FleetKind.PLUGIN, plugin);
        }
      }
      case 4 -> publishOwner();
      case 5, 6 -> toggleLabel(cluster.name, pick(List.of(plugin, "owner")));
      case 7 -> drift(cluster.name, "ConfigMap default/" + OWNED);
      case 8 -> {
        String child = "Secret default/" + plugin + "-" + pick(FOREIGN);
        if (cluster.objects.containsKey(child)) {
          say("someone deletes " + child + " on " + cluster.name);
          cluster.delete(child);
        }
      }
      default -> changeForeign(cluster, pick(FOREIGN));
    }
  }

  private void changeForeign(ModelCluster cluster, String name) {
    String key = "ConfigMap default/" + name;
    Map<String, Target> targets = foreign.get(cluster.name);
    if (targets.containsKey(name) && random.nextInt(3) == 0) {
      say("its owner deletes " + name + " on " + cluster.name);
      targets.remove(name);
      cluster.delete(key);
      if (random.nextBoolean()) {
        return;
      }
    }
    Target target = new Target(pick(APPS), "" + ++lastValue);
    say("its owner makes %s on %s %s".formatted(name, cluster.name, target));
    if (targets.put(name, target) == null) {
      cluster.create(manifest(name, target));
      return;
    }
    boolean wholly = random.nextInt(3) == 0;
    cluster.edit(
        key,
        live -> {
          live.withObject("/metadata/labels").put("app", target.app());
          live.withObjectProperty("data").put("k", target.value());
          if (wholly) {
            say("and drops what the hooks have written");
            live.set("data", Yamls.object(manifest(name, target)).get("data"));
          }
        });
  }

  private static String manifest(String name, Target target) {
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, labels: {app: %s}}, data: {k: '%s', last: nobody, text: \"start\\n\"}}"
        .formatted(name, target.app(), target.value());
  }

  private void publishOwner() {
    owned = new Target(pick(APPS), "" + ++lastValue);
    say("the plugin owner has " + owned);
    fleet.plugin("owner", selecting("owner") + "resources: [" + manifest(OWNED, owned) + "]");
  }

  private void publishHooks(String plugin) {
    if (onHub(plugin).at("/metadata/deletionTimestamp").isString()) {
      return;
    }
    int which = random.nextInt(4);
    Hooks next = new Hooks(pick(APPS), plugin + ++lastValue, which != 0, which != 1);
    hooks.put(plugin, next);
    say(plugin + " has " + next);
    String target =
        "target: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {app: %s}}}"
            .formatted(next.app());
    String patch =
        "- {name: patch, %s, merge: {data: {last: %s, text: \"${{ object.data.text }}%<s\\n\"}}}\n"
            .formatted(target, next.value());
    String generate =
        "- {name: generate, %s, resources: [{apiVersion: v1, kind: Secret, metadata: {name: '%s-${{ object.metadata.name }}'}, type: '%s/${{ object.data.k }}'}]}\n"
            .formatted(target, plugin, next.value());
    fleet.plugin(
        plugin,
        selecting(plugin)
            + "maxPrune: 9\nhooks:\n"
            + (next.patches() ? patch : "")
            + (next.generates() ? generate : ""));
  }

  @Override
  void check(Command command) {
    CommandHeader header = command.getHeader();
    same(
        header.getAction() == Action.Patch,
        FOREIGN.contains(header.getObject().getName()),
        "foreign targets, and only they, are patched, unlike by " + header);
  }

  @Override
  public void wrote(CommandHeader command, JsonNode before, JsonNode after) {
    if (command.getAction() == Action.Patch) {
      for (String field : List.of("/data/k", "/metadata/labels/app")) {
        same(after.at(field), before.at(field), "a patch changes what is the owner's");
      }
    }
    String text = after == null ? "" : Json.text(after, "/data/text");
    for (String plugin : HOOK_PLUGINS) {
      require(text.indexOf(plugin) == text.lastIndexOf(plugin), "a hook has added twice", after);
    }
  }

  @Override
  void checkAtRest() {
    fleet.clusters.values().forEach(this::checkAtRest);
    for (String plugin : HOOK_PLUGINS) {
      same(!onHub(plugin).isMissingNode(), hooks.containsKey(plugin), plugin + " is on the hub");
    }
  }

  private void checkAtRest(ModelCluster cluster) {
    Map<String, Target> targets = new TreeMap<>(foreign.get(cluster.name));
    if (hasLabel(cluster.name, "owner")) {
      targets.put(OWNED, owned);
    }
    Map<String, String> desired = new TreeMap<>();
    targets.forEach(
        (name, target) -> {
          List<String> lines = new ArrayList<>(List.of("start"));
          hooks.forEach(
              (plugin, each) -> {
                if (hasLabel(cluster.name, plugin) && each.app().equals(target.app())) {
                  if (each.patches()) {
                    lines.add(each.value());
                  }
                  if (each.generates()) {
                    desired.put(plugin + "-" + name, each.value() + "/" + target.value());
                  }
                }
              });
          boolean patched = lines.size() > 1;
          desired.put(
              name,
              describe(
                  target.value(),
                  patched ? lines.get(lines.size() - 1) : "nobody",
                  lines,
                  patched));
        });
    Map<String, String> actual = new TreeMap<>();
    for (JsonNode live : cluster.objects.values()) {
      actual.put(
          Json.text(live, "/metadata/name"),
          live.has("type")
              ? Json.text(live, "/type")
              : describe(
                  Json.text(live, "/data/k"),
                  Json.text(live, "/data/last"),
                  Json.text(live, "/data/text").lines().toList(),
                  live.at("/metadata/annotations")
                      .has(isOurs(live) ? WellKnownKeys.HOOKED_BY : WellKnownKeys.HOOKS)));
    }
    same(actual, desired, cluster.name + " is not as desired");
    for (String plugin : List.of("first", "second", "owner")) {
      boolean wanted = hasLabel(cluster.name, plugin) && !onHub(plugin).isMissingNode();
      same(
          state(cluster.name, plugin),
          wanted ? InstallationState.Healthy : null,
          plugin + " on " + cluster.name + " has the wrong state");
    }
    fleet.invariants().checkUnwanted(cluster.name, List.of(), List.of());
  }

  private static String describe(String value, String last, List<String> lines, boolean annotated) {
    return value + " " + last + " " + lines + (annotated ? " annotated" : "");
  }
}
