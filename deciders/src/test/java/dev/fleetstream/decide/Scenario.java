package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.require;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.SplittableRandom;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;

/**
 * Seeded histories of one feature on several clusters, with faults and paused clusters. A subclass
 * makes the changes, and is the oracle: it states what the docs promise, with none of the product's
 * code. No applier here starts a command that has an outcome, as {@link RandomFleet} covers that.
 */
abstract class Scenario implements FaultySimulation.Observer {

  /** Longer than every deadline, backoff and window of the product. */
  static final Duration REST = Duration.ofMinutes(11);

  /** No move takes longer, with the wait that follows it. */
  static final Duration LONGEST_MOVE = Duration.ofSeconds(20);

  /** Within a grace period or a backoff, and past them. */
  private static final List<Integer> DELAYS = List.of(0, 0, 100, 1_500, 6_000, 12_000);

  /** A FleetCluster. Each of its labels has the value "yes". */
  record Member(SortedSet<String> labels, boolean paused) {}

  final Random random;
  final FaultySimulation fleet;
  final SortedMap<String, Versions<Member>> members = new TreeMap<>();

  /** The clusters that have been new, paused or unreachable in this history. */
  final Set<String> absent = new TreeSet<>();

  final int mostMoves;

  private final long seed;
  private final boolean decidingThrows;
  private final List<Versions<?>> specs = new ArrayList<>();

  Scenario(long seed, int mostMoves) {
    this.seed = seed;
    this.mostMoves = mostMoves;
    // Random's first numbers are alike for neighbouring seeds.
    this.random = new Random(new SplittableRandom(seed).nextLong());
    this.fleet = new FaultySimulation(random, random.nextBoolean() ? 2 : 200, false);
    this.decidingThrows = random.nextInt(6) == 0;
  }

  /** Makes the clusters and the first plugins. */
  abstract void begin();

  /** Does one thing that a user of the feature might. */
  abstract void change();

  /** For each command that may write. */
  abstract void check(Command command);

  /** For when no fault or pause is left, and all has come to rest. */
  abstract void checkAtRest();

  /** For just before earlier versions of the specs stop counting. */
  void catchingUp() {}

  /** Fails with the seed and all that has happened, if an invariant is broken. */
  final void run(int histories) {
    fleet.observer = this;
    fleet.explainFailure(
        "-Dseed=%s -Dhistories=%s -Dmoves=%s".formatted(seed, histories, mostMoves),
        () -> {
          begin();
          fleet.settle();
          absent.clear();
          for (int history = 1; history <= histories; history++) {
            say("HISTORY " + history);
            runOne();
          }
          fleet.checkThatRestIsQuiet();
        });
  }

  private void runOne() {
    fleet.faultRate = pick(List.of(0.0, 0.1, 0.3));
    fleet.bugRate = decidingThrows ? 0.03 : 0;
    for (int moves = 1 + random.nextInt(mostMoves); moves > 0; moves--) {
      move();
      proceed();
    }
    say("the faults end");
    fleet.endFaults();
    while (fleet.resumeOne()) {
      fleet.advance(random.nextInt(10));
    }
    rest();
    members.keySet().stream()
        .filter(cluster -> members.get(cluster).latest().paused())
        .forEach(cluster -> setPaused(cluster, false));
    rest();
    checkAtRest();
    fleet.invariants().checkAtRest();
    fleet.invariants().checkStatuses();
    absent.clear();
  }

  private void move() {
    String cluster = anyCluster();
    switch (random.nextInt(16)) {
      case 0, 1 -> fleet.disturbWatcher(cluster);
      case 2 -> {
        absent.add(cluster);
        fleet.toggleReachable(cluster);
      }
      case 3 -> setPaused(cluster, !members.get(cluster).latest().paused());
      case 4 -> fleet.loseOffsets();
      default -> change();
    }
  }

  private void proceed() {
    if (random.nextBoolean()) {
      fleet.resumeOne();
    }
    if (random.nextInt(3) == 0) {
      fleet.pass(Duration.ofSeconds(random.nextInt(8)));
    } else {
      fleet.advance(random.nextInt(60));
    }
    if (!decidingThrows && fleet.hasCaughtUp()) {
      caughtUp();
    }
    fleet.jump(pick(DELAYS));
    fleet.advance(random.nextInt(20));
    fleet.invariants().checkIndexes();
  }

  final void rest() {
    fleet.pass(REST);
    caughtUp();
  }

  private void caughtUp() {
    catchingUp();
    specs.forEach(Versions::caughtUp);
  }

  @Override
  public final void sent(Command command) {
    require(
        members.get(command.getHeader().getCluster()).any(member -> !member.paused()),
        "a paused cluster is written to",
        command.getHeader());
    check(command);
  }

  final <T> Versions<T> versions(T first) {
    Versions<T> versions = new Versions<>(first);
    specs.add(versions);
    return versions;
  }

  final ModelCluster join(String cluster, Collection<String> labels) {
    Member member = new Member(new TreeSet<>(labels), false);
    members.put(cluster, versions(member));
    absent.add(cluster);
    return publish(cluster, member);
  }

  final void toggleLabel(String cluster, String label) {
    Member old = members.get(cluster).latest();
    SortedSet<String> labels = new TreeSet<>(old.labels());
    if (!labels.remove(label)) {
      labels.add(label);
    }
    update(cluster, new Member(labels, old.paused()));
  }

  final boolean hasLabel(String cluster, String label) {
    return members.get(cluster).latest().labels().contains(label);
  }

  private void setPaused(String cluster, boolean paused) {
    absent.add(cluster);
    update(cluster, new Member(members.get(cluster).latest().labels(), paused));
  }

  private void update(String cluster, Member member) {
    members.get(cluster).add(member);
    publish(cluster, member);
  }

  private ModelCluster publish(String cluster, Member member) {
    say(cluster + " is " + member);
    return fleet.clusterWith(
        cluster,
        member.labels().stream().map(label -> label + ": 'yes'").collect(joining(", ", "{", "}")),
        "paused: " + member.paused());
  }

  /** The field of a plugin that selects the clusters with this label. */
  static String selecting(String label) {
    return "installStrategy: {type: Selector, clusterSelector: {matchLabels: {%s: 'yes'}}}\n"
        .formatted(label);
  }

  /** Someone edits or deletes an object or removes its label, if it is there. */
  final void drift(String cluster, String key) {
    ModelCluster member = fleet.clusters.get(cluster);
    if (!member.objects.containsKey(key)) {
      return;
    }
    int choice = random.nextInt(3);
    if (choice == 0) {
      say("someone takes the label off " + key + " on " + cluster);
      member.edit(key, live -> live.withObject("/metadata/labels").remove(WellKnownKeys.MANAGED));
    } else if (choice == 1) {
      say("someone edits " + key + " on " + cluster);
      member.edit(key, live -> live.withObjectProperty("data").put("k", "edited"));
    } else {
      say("someone deletes " + key + " on " + cluster);
      member.delete(key);
    }
  }

  /** The FleetPlugin, or a missing node. */
  final JsonNode onHub(String plugin) {
    JsonNode object = fleet.hub.objects.get("FleetPlugin/" + plugin);
    return object == null ? MissingNode.getInstance() : object;
  }

  /** The state of an installation; null if there is none. */
  final InstallationState state(String cluster, String plugin) {
    InstallationStatus status = fleet.installations.get("installation/" + cluster + "/" + plugin);
    return status == null ? null : status.getState();
  }

  /** The key k of the ConfigMap that a command applies. */
  static int appliedValue(Command command) {
    return Integer.parseInt(Json.text(Json.parse(command.getBody()), "/data/k"));
  }

  final String anyCluster() {
    return pick(List.copyOf(members.keySet()));
  }

  final <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  /** Neighbouring seeds take the choices in turn, so that a short run has each of them. */
  final <T> T bySeed(List<T> choices) {
    return choices.get(Math.floorMod(seed, choices.size()));
  }

  /** Each item with a chance of one in this many. */
  final SortedSet<String> some(Collection<String> items, int oneIn) {
    return new TreeSet<>(items.stream().filter(item -> random.nextInt(oneIn) == 0).toList());
  }

  final void say(String move) {
    fleet.note(() -> move);
  }
}
