package dev.fleetstream.reconciler;

import dev.fleetstream.avro.Command;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A small fleet whose life a seed picks. It goes through histories, each of changes and faults and
 * then calm, and each begins where the last one ended.
 */
final class RandomFleet {
  private static final List<String> PLUGINS = List.of("p", "q");
  private static final List<String> OBJECTS = List.of("a", "b", "workload");
  private static final List<String> TIERS = List.of("gold", "tin");
  private static final List<String> VALUES = List.of("1", "2", "3");

  /** Within a grace or a backoff, and past them. */
  private static final List<Integer> PAUSES = List.of(0, 0, 100, 1_500, 6_000, 12_000);

  private static final Duration CALM = Duration.ofMinutes(10);

  final FaultySimulation fleet;
  private final long seed;
  private final Random random;
  private final Oracle oracle = new Oracle();

  /** Plugins that share an object agree on it, but for the time between their edits. */
  private final Map<String, String> values = new HashMap<>();

  RandomFleet(long seed) {
    this.seed = seed;
    // Random's first numbers are alike for neighbouring seeds.
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.fleet = new FaultySimulation(random, oracle);
  }

  /** Fails with the seed and all that has happened, if an invariant is broken. */
  void live(int histories, int mostMoves) {
    try {
      begin();
      for (int history = 1; history <= histories; history++) {
        say("HISTORY " + history);
        liveOne(1 + random.nextInt(mostMoves), history == histories);
      }
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "%s%nRun it again with -Dseed=%s -Dhistories=%s -Dmoves=%s%n%s"
              .formatted(e.getMessage(), seed, histories, mostMoves, fleet.journal()),
          e);
    }
  }

  /** Statuses would be most of the work, so the hub's writes are held up in most histories. */
  private void liveOne(int moves, boolean last) {
    boolean hubKeepsUp = random.nextInt(10) == 0;
    fleet.setSlowHub(!hubKeepsUp);
    fleet.faultRate = pick(List.of(0.1, 0.3, 0.6));
    for (int i = 0; i < moves; i++) {
      move();
      proceed();
    }
    calmDown();
    fleet.invariants().checkAtRest();
    if (hubKeepsUp) {
      fleet.invariants().checkStatuses();
    }
    if (hubKeepsUp || last) {
      fleet.setSlowHub(false);
      fleet.pass(CALM);
      fleet.invariants().checkTheHub();
      checkThatRestIsQuiet();
    }
  }

  private void begin() {
    fleet.setSlowHub(true);
    fleet.faultRate = 0.3;
    label("east", pick(TIERS));
    if (random.nextInt(8) == 0) {
      label("west", pick(TIERS));
    }
    specify("p", new Oracle.Plugin(null, someObjects()));
    fleet.advance(random.nextInt(40));
  }

  private void move() {
    ModelCluster cluster = pick(List.copyOf(fleet.clusters.values()));
    switch (random.nextInt(16)) {
      case 0, 1, 2 -> editPlugin(pick(PLUGINS));
      case 3, 4 -> changeValue(pick(OBJECTS), pick(VALUES));
      case 5 -> deletePlugin(pick(PLUGINS));
      case 6 -> label(cluster.name, pick(TIERS));
      case 7, 8, 9, 10 -> meddle(cluster, pick(OBJECTS));
      case 11, 12, 13 -> upsetWatcher(cluster);
      case 14 -> {
        ModelWatcher watcher = fleet.watcher(cluster.name);
        say(cluster.name + (watcher.isReachable() ? " falls silent" : " answers again"));
        watcher.setReachable(!watcher.isReachable());
      }
      default -> rebuild(cluster);
    }
  }

  private void proceed() {
    if (random.nextBoolean()) {
      fleet.resumeOne();
    }
    fleet.advance(random.nextInt(30));
    if (fleet.hasCaughtUp()) {
      oracle.caughtUp();
    }
    fleet.jump(pick(PAUSES));
    fleet.advance(random.nextInt(10));
  }

  /** What was held up comes last of all in some histories, when nothing else would mend it. */
  private void calmDown() {
    say("the faults end");
    fleet.faultRate = 0;
    for (String cluster : fleet.clusters.keySet()) {
      if (!fleet.watcher(cluster).isReachable()) {
        fleet.watcher(cluster).setReachable(true);
      }
    }
    if (random.nextBoolean()) {
      fleet.pass(CALM);
      oracle.caughtUp();
    }
    while (fleet.resumeOne()) {
      fleet.advance(random.nextInt(10));
    }
    fleet.pass(CALM);
    oracle.caughtUp();
  }

  private void checkThatRestIsQuiet() {
    int before = fleet.all(Command.class).size();
    ModelCluster cluster = pick(List.copyOf(fleet.clusters.values()));
    upsetWatcher(cluster);
    cluster.objects.keySet().stream().findFirst().ifPresent(key -> cluster.edit(key, this::beat));
    fleet.resumeOne();
    fleet.pass(CALM);
    Invariants.same(
        fleet.all(Command.class).stream().skip(before).toList(),
        List.of(),
        "a fleet at rest is written to");
  }

  private void editPlugin(String name) {
    Oracle.Plugin old = oracle.plugin(name);
    if (old.equals(Oracle.Plugin.ABSENT) && fleet.hub.objects.containsKey("FleetPlugin/" + name)) {
      return; // Its finalizer still holds the name.
    }
    String tier = random.nextBoolean() ? null : pick(TIERS);
    boolean selectorOnly = !old.objects().isEmpty() && random.nextInt(3) == 0;
    specify(name, new Oracle.Plugin(tier, selectorOnly ? old.objects() : someObjects()));
  }

  private void changeValue(String object, String value) {
    values.put(object, value);
    for (String name : PLUGINS) {
      Oracle.Plugin old = oracle.plugin(name);
      if (old.objects().containsKey(object)) {
        SortedMap<String, String> objects = new TreeMap<>(old.objects());
        objects.put(object, value);
        specify(name, new Oracle.Plugin(old.tier(), objects));
        fleet.advance(random.nextInt(10));
      }
    }
  }

  private void deletePlugin(String name) {
    if (!oracle.plugin(name).equals(Oracle.Plugin.ABSENT)) {
      say("plugin " + name + " is deleted");
      oracle.specify(name, Oracle.Plugin.ABSENT);
      fleet.hub.delete(FleetKind.PLUGIN, name);
    }
  }

  private void specify(String name, Oracle.Plugin plugin) {
    fleet.note(() -> "plugin " + name + " is " + plugin);
    oracle.specify(name, plugin);
    ObjectNode spec = Json.object().put("adoption", "Always");
    ObjectNode selector =
        spec.putObject("installStrategy").put("type", "Selector").putObject("clusterSelector");
    if (plugin.tier() != null) {
      selector.putObject("matchLabels").put("tier", plugin.tier());
    }
    ArrayNode resources = spec.putArray("resources");
    plugin.objects().forEach((object, value) -> resources.add(manifest(object, value)));
    fleet.hub.put(FleetKind.PLUGIN, name, Json.object(), spec);
  }

  /** The tier both selects plugins and is passed on to their objects. */
  private void label(String cluster, String tier) {
    say(cluster + " has the tier " + tier);
    oracle.label(cluster, tier);
    fleet.clusters.computeIfAbsent(cluster, ModelCluster::new);
    fleet.hub.put(
        FleetKind.CLUSTER,
        cluster,
        Json.object().put("tier", tier),
        Json.parseObject(
            """
            {"connection": {"kubeconfigSecret": {"namespace": "fleetstream", "name": "x"}},
             "inheritedMetadata": {"fromCluster": {"labels": ["tier"]}}}
            """));
  }

  private void meddle(ModelCluster cluster, String name) {
    String key = kind(name) + " default/" + name;
    Consumer<String> did = what -> say("someone " + what + " " + name + " on " + cluster.name);
    int choice = random.nextInt(8);
    if (!cluster.objects.containsKey(key)) {
      if (choice < 2) {
        did.accept("creates their own");
        cluster.create(theirs(name));
      }
    } else if (choice < 3) {
      did.accept("edits");
      cluster.edit(key, live -> live.withObjectProperty("data").put("k", "edited"));
    } else if (choice < 6) {
      did.accept(choice == 5 ? "replaces" : "deletes");
      cluster.delete(key);
      if (choice == 5) {
        cluster.create(theirs(name));
      }
    } else if (choice == 6) {
      did.accept("takes the label off");
      cluster.edit(key, live -> live.withObject("/metadata/labels").remove(Marks.MANAGED));
    } else {
      did.accept("writes the status of");
      cluster.edit(key, this::beat);
    }
  }

  private void upsetWatcher(ModelCluster cluster) {
    switch (random.nextInt(4)) {
      case 0 -> {
        say("the hub's watcher is replaced");
        fleet.replaceHubWatcher();
      }
      case 1 -> {
        say("the watches of " + cluster.name + " break");
        fleet.watcher(cluster.name).listAgain();
      }
      default -> {
        say("the watcher of " + cluster.name + " is replaced");
        fleet.replaceWatcher(cluster.name);
      }
    }
  }

  private void rebuild(ModelCluster cluster) {
    say("an empty cluster takes the place of " + cluster.name);
    cluster.rebuild();
    fleet.watcher(cluster.name).noticeAtOnce();
  }

  private void beat(ObjectNode live) {
    live.putObject("status").put("beat", random.nextInt());
  }

  private SortedMap<String, String> someObjects() {
    SortedMap<String, String> objects = new TreeMap<>();
    for (int i = random.nextInt(OBJECTS.size()); i >= 0; i--) {
      String name = pick(OBJECTS);
      objects.put(name, values.computeIfAbsent(name, first -> pick(VALUES)));
    }
    return objects;
  }

  private static ObjectNode manifest(String name, String value) {
    ObjectNode manifest =
        Json.object()
            .put("apiVersion", kind(name).equals("ConfigMap") ? "v1" : "apps/v1")
            .put("kind", kind(name));
    manifest.putObject("metadata").put("name", name).put("namespace", "default");
    manifest.putObject("data").put("k", value);
    return manifest;
  }

  private static ObjectNode theirs(String name) {
    ObjectNode object = manifest(name, "theirs");
    object.withObjectProperty("metadata").put("creationTimestamp", "2100-01-01T00:00:00Z");
    return object;
  }

  /** Two kinds, which have watches of their own and are written in different stages. */
  private static String kind(String name) {
    return name.equals("workload") ? "Deployment" : "ConfigMap";
  }

  private void say(String move) {
    fleet.note(() -> move);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
