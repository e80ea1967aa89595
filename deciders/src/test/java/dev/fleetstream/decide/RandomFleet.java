package dev.fleetstream.decide;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.function.Consumer;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * A small fleet whose history a seed picks. Each history has changes and faults and then a rest,
 * and each begins where the last one ended.
 */
final class RandomFleet {
  private static final List<String> PLUGINS = List.of("p", "q");
  private static final List<String> OBJECTS = List.of("a", "b", "workload");

  /** A hook makes it for the Secret {@link #PARENT}. */
  private static final String CHILD = "child";

  private static final String PARENT =
      "{apiVersion: v1, kind: Secret, metadata: {name: parent, namespace: default}}";

  /** The plugin that the others may depend on, and its one object. */
  private static final String BASE = "base";

  /** The plugin on whose content deciding throws. */
  private static final String BROKEN = "broken";

  /** What a fleet's plugins use, and which faults it has besides those of appliers and watchers. */
  private enum Trait {
    HOOKS,
    WAVES,
    DEPENDENCIES,
    LIMITS,
    BUGS,
    SMALL_STEPS
  }

  private static final List<String> TIERS = List.of("gold", "tin");
  private static final List<String> VALUES = List.of("1", "2", "3");

  /** Within a grace or a backoff, and past them. */
  private static final List<Integer> DELAYS = List.of(0, 0, 100, 1_500, 6_000, 12_000);

  private static final ObjectNode WAVES =
      Yamls.object(
          """
    progressDeadline: 24h
    waves:
    - {name: gold, clusterSelector: {matchLabels: {tier: gold}}, soak: 3s}
    - {name: tin, clusterSelector: {}, approval: true, maxConcurrent: 1}
    """);

  private static final ObjectNode LABELLER =
      Yamls.object(
          "{name: label, target: {apiVersion: apps/v1, kind: Deployment}, merge: {metadata: {labels: {hooked: 'yes'}}}}");
  private static final ObjectNode GENERATOR =
      Yamls.object("{name: generate, target: {apiVersion: v1, kind: Secret, name: parent}}");

  private static final Duration REST = Duration.ofMinutes(10);

  final FaultySimulation fleet;
  private final long seed;
  private final Random random;
  private final Set<Trait> traits = EnumSet.noneOf(Trait.class);
  private final Oracle oracle;
  private final ConvergenceChecks checks;
  private final int furtherClusters;
  private Instant lastChange = Instant.EPOCH;

  /** Plugins that share an object agree on it, but for the time between their edits. */
  private final Map<String, String> values = new HashMap<>();

  /**
   * @param furtherClusters besides the one or two that the seed picks
   */
  RandomFleet(long seed, int furtherClusters) {
    this.furtherClusters = furtherClusters;
    this.seed = seed;
    // Random's first numbers are alike for neighbouring seeds.
    this.random = new Random(new SplittableRandom(seed).nextLong());
    Arrays.stream(Trait.values()).filter(trait -> random.nextInt(4) == 0).forEach(traits::add);
    this.oracle = new Oracle(isGated());
    this.fleet = new FaultySimulation(random, traits.contains(Trait.SMALL_STEPS) ? 2 : 200, true);
    this.checks = new ConvergenceChecks(fleet, oracle);
    fleet.observer = checks;
    fleet.expected = fleet.expected.or(letter -> letter.getReason().contains("plugin " + BROKEN));
    say("the fleet has " + traits);
  }

  /** Fails with the seed and all that has happened, if an invariant is broken. */
  void run(int histories, int mostMoves) {
    fleet.explainFailure(
        "-Dseed=%s -Dhistories=%s -Dmoves=%s".formatted(seed, histories, mostMoves),
        () -> {
          begin();
          for (int history = 1; history <= histories; history++) {
            say("HISTORY " + history);
            runOne(1 + random.nextInt(mostMoves), history == histories);
          }
        });
  }

  /** Statuses would be most of the work, so the hub's writes are held up in most histories. */
  private void runOne(int moves, boolean last) {
    boolean hubKeepsUp = traits.contains(Trait.WAVES) || random.nextInt(10) == 0;
    fleet.setSlowHub(!hubKeepsUp);
    fleet.faultRate = pick(List.of(0.1, 0.3, 0.6));
    fleet.bugRate = traits.contains(Trait.BUGS) ? 0.05 : 0;
    if (traits.contains(Trait.LIMITS) && !traits.contains(Trait.BUGS)) {
      for (ModelCluster cluster : fleet.clusters.values()) {
        Set<String> desired = oracle.desired(cluster.name).keySet();
        cluster.objects.values().stream()
            .filter(object -> desired.contains(Json.text(object, "/metadata/name")))
            .forEach(object -> checks.needApproval.add(Json.text(object, "/metadata/uid")));
      }
    }
    for (int i = 0; i < moves; i++) {
      move();
      proceed();
    }
    endFaults();
    checks.checkAtRest();
    if (hubKeepsUp) {
      fleet.invariants().checkStatuses();
    }
    if (hubKeepsUp || last) {
      fleet.setSlowHub(false);
      fleet.pass(REST);
      checks.checkTheHub();
      fleet.checkThatRestIsQuiet();
    }
  }

  private void begin() {
    fleet.setSlowHub(true);
    fleet.faultRate = 0.3;
    label("east", pick(TIERS));
    if (random.nextInt(isGated() || traits.contains(Trait.SMALL_STEPS) ? 2 : 8) == 0) {
      label("west", pick(TIERS));
    }
    for (int i = 0; i < furtherClusters; i++) {
      label("north" + i, pick(TIERS));
    }
    if (traits.contains(Trait.DEPENDENCIES)) {
      specifyBase(null, "1");
    }
    specify("p", new Oracle.Plugin(null, someObjects(), false));
    fleet.advance(random.nextInt(40));
  }

  private void move() {
    ModelCluster cluster = pick(List.copyOf(fleet.clusters.values()));
    switch (random.nextInt(19)) {
      case 0, 1, 2 -> editPlugin(pick(PLUGINS));
      case 3, 4 -> changeValue(someObject(), pick(VALUES));
      case 5 -> deletePlugin(pick(PLUGINS));
      case 6 -> label(cluster.name, pick(TIERS));
      case 7, 8, 9, 10 -> changeOnMember(cluster, someObject());
      case 11, 12, 13 -> fleet.disturbWatcher(cluster.name);
      case 14 -> fleet.toggleReachable(cluster.name);
      case 15 -> fleet.loseOffsets();
      case 16, 17 -> useTrait();
      default -> rebuild(cluster);
    }
  }

  private void useTrait() {
    if (traits.contains(Trait.DEPENDENCIES) && random.nextBoolean()) {
      specifyBase(random.nextBoolean() ? null : pick(TIERS), pick(VALUES));
    } else if (traits.contains(Trait.BUGS)
        && !fleet.hub.objects.containsKey("FleetPlugin/" + BROKEN)) {
      say("a plugin is applied whose content is no JSON");
      fleet.hub.malformed.add(BROKEN);
      fleet.plugin(BROKEN, "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: x}}]");
    } else if (isGated()) {
      approveAll();
    }
  }

  private boolean isGated() {
    return traits.contains(Trait.WAVES)
        || traits.contains(Trait.DEPENDENCIES)
        || traits.contains(Trait.LIMITS);
  }

  /**
   * It reads the holds' numbers from the store, as a slow hub has no status. Returns whether
   * anything waited.
   */
  private boolean approveAll() {
    List<InstallationStatus> waiting =
        fleet.installations.values().stream()
            .filter(status -> status.getState() != InstallationState.Healthy)
            .filter(status -> fleet.hub.objects.containsKey("FleetPlugin/" + status.getPlugin()))
            .toList();
    for (InstallationStatus status : waiting) {
      String plugin = status.getPlugin();
      say("what " + plugin + " waits for is approved");
      if (status.getState() == InstallationState.Held) {
        checks.needApproval.clear();
        fleet.hub.annotate(
            plugin,
            WellKnownKeys.APPROVED_REMOVALS,
            ""
                + Table.in(fleet.tasks.get(0).store, "plugin", PluginEntry.class)
                    .require(plugin)
                    .getLastHold());
      } else {
        fleet.approveWave(plugin, "tin");
      }
    }
    return !waiting.isEmpty();
  }

  private void proceed() {
    if (random.nextBoolean()) {
      fleet.resumeOne();
    }
    fleet.advance(random.nextInt(30));
    // Placement's consent to a deletion lasts a few seconds, in which a plugin that waits may come.
    if (fleet.hasCaughtUp()
        && !traits.contains(Trait.BUGS)
        && (!isGated() || lastChange.plusSeconds(11).isBefore(fleet.now()))) {
      oracle.caughtUp();
    }
    fleet.jump(pick(DELAYS));
    fleet.advance(random.nextInt(10));
  }

  /** What was held up comes last of all in some histories, when nothing else would repair it. */
  private void endFaults() {
    say("the faults end");
    if (fleet.hub.objects.containsKey("FleetPlugin/" + BROKEN)) {
      fleet.hub.delete(FleetKind.PLUGIN, BROKEN);
    }
    if (traits.contains(Trait.DEPENDENCIES) && oracle.plugin(BASE).tier() != null) {
      specifyBase(null, oracle.plugin(BASE).objects().get(BASE));
    }
    fleet.endFaults();
    if (random.nextBoolean()) {
      fleet.pass(REST);
      oracle.caughtUp();
    }
    while (fleet.resumeOne()) {
      fleet.advance(random.nextInt(10));
    }
    fleet.pass(REST);
    for (int round = 0; round < 8 && approveAll(); round++) {
      fleet.pass(REST);
    }
    checks.needApproval.clear();
    oracle.atRest();
  }

  private void editPlugin(String name) {
    Oracle.Plugin old = oracle.plugin(name);
    if (old.equals(Oracle.Plugin.ABSENT) && fleet.hub.objects.containsKey("FleetPlugin/" + name)) {
      return; // Its finalizer still holds the name.
    }
    String tier = random.nextBoolean() ? null : pick(TIERS);
    boolean selectorOnly = !old.objects().isEmpty() && random.nextInt(3) == 0;
    specify(
        name,
        new Oracle.Plugin(
            tier,
            selectorOnly ? old.objects() : someObjects(),
            traits.contains(Trait.HOOKS) && random.nextBoolean()));
  }

  private void changeValue(String object, String value) {
    values.put(object, value);
    for (String name : PLUGINS) {
      Oracle.Plugin old = oracle.plugin(name);
      if (old.objects().containsKey(object)) {
        SortedMap<String, String> objects = new TreeMap<>(old.objects());
        objects.put(object, value);
        specify(name, new Oracle.Plugin(old.tier(), objects, old.hook()));
        fleet.advance(random.nextInt(10));
      }
    }
  }

  private void deletePlugin(String name) {
    // One that goes before it has its finalizer leaves nothing to approve on, so what is held
    // stays.
    if (!oracle.plugin(name).equals(Oracle.Plugin.ABSENT)
        && (!oracle.mayBeHeld()
            || !fleet
                .hub
                .objects
                .get("FleetPlugin/" + name)
                .at("/metadata/finalizers")
                .isEmpty())) {
      say("plugin " + name + " is deleted");
      oracle.specify(name, Oracle.Plugin.ABSENT);
      fleet.hub.delete(FleetKind.PLUGIN, name);
    }
  }

  private void specify(String name, Oracle.Plugin plugin) {
    fleet.note(() -> "plugin " + name + " is " + plugin);
    oracle.specify(name, plugin);
    lastChange = fleet.now();
    ObjectNode spec = Json.object().put("adoption", "Always");
    if (traits.contains(Trait.LIMITS)) {
      spec.put("maxRemovals", 0).put("maxPrune", 0);
    }
    if (traits.contains(Trait.WAVES)) {
      spec.set("rollout", WAVES);
    }
    if (traits.contains(Trait.DEPENDENCIES) && !name.equals(BASE) && random.nextBoolean()) {
      spec.putArray("dependsOn").add(BASE);
    }
    ObjectNode selector =
        spec.putObject("installStrategy").put("type", "Selector").putObject("clusterSelector");
    if (plugin.tier() != null) {
      selector.putObject("matchLabels").put("tier", plugin.tier());
    }
    ArrayNode resources = spec.putArray("resources");
    plugin
        .objects()
        .forEach(
            (object, value) ->
                (object.equals(CHILD)
                        ? spec.withArrayProperty("hooks")
                            .addObject()
                            .setAll(GENERATOR)
                            .putArray("resources")
                        : resources)
                    .add(manifest(object, value)));
    if (plugin.hook()) {
      spec.withArrayProperty("hooks").add(LABELLER);
    }
    fleet.hub.put(FleetKind.PLUGIN, name, Json.object(), spec);
  }

  private void specifyBase(String tier, String value) {
    specify(BASE, new Oracle.Plugin(tier, new TreeMap<>(Map.of(BASE, value)), false));
  }

  /** The tier both selects plugins and is passed on to their objects. */
  private void label(String cluster, String tier) {
    say(cluster + " has the tier " + tier);
    oracle.label(cluster, tier);
    lastChange = fleet.now();
    if (!fleet.clusters.containsKey(cluster)) {
      fleet.clusters.put(cluster, new ModelCluster(cluster));
      fleet.clusters.get(cluster).create(PARENT);
    }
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

  private void changeOnMember(ModelCluster cluster, String name) {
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
      cluster.edit(key, live -> live.withObject("/metadata/labels").remove(WellKnownKeys.MANAGED));
    } else {
      did.accept("writes the status of");
      fleet.writeStatus(cluster, key);
    }
  }

  private void rebuild(ModelCluster cluster) {
    say("an empty cluster takes the place of " + cluster.name);
    cluster.rebuild();
    cluster.create(PARENT);
    fleet.watcher(cluster.name).noticeAtOnce();
  }

  private String someObject() {
    return traits.contains(Trait.HOOKS) && random.nextInt(4) == 0 ? CHILD : pick(OBJECTS);
  }

  private SortedMap<String, String> someObjects() {
    SortedMap<String, String> objects = new TreeMap<>();
    for (int i = random.nextInt(OBJECTS.size()); i >= 0; i--) {
      String name = someObject();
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
    // With no Pod to wait for, a Deployment is healthy.
    manifest.putObject("spec").put("replicas", 0);
    return manifest;
  }

  private static ObjectNode theirs(String name) {
    ObjectNode object = manifest(name, "theirs");
    object.withObjectProperty("metadata").put("creationTimestamp", "2100-01-01T00:00:00Z");
    return object;
  }

  /** Two kinds, which have watches of their own and are written in different stages. */
  static String kind(String name) {
    return name.equals("workload") ? "Deployment" : "ConfigMap";
  }

  private void say(String move) {
    fleet.note(() -> move);
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
