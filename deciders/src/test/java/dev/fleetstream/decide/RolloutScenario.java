package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/** Waves with soaks, approvals, failures, rollbacks, undos and pauses, by docs/rollouts.md. */
final class RolloutScenario extends Scenario {
  private static final String OBJECT = "ConfigMap default/m";
  private static final int MOST_CLUSTERS = 7;

  private record Wave(
      String name, List<String> clusters, int soakSeconds, boolean approval, int maxConcurrent) {}

  /** One content of the plugin. Its object has its index in {@link #contents} as the key k. */
  private static final class Content {
    Instant published = Instant.EPOCH;
    Set<String> failsOn = Set.of();

    /** Where it fails, it is unhealthy if this is true, and otherwise cannot be rendered. */
    boolean renders = true;

    /** The waves that had a cluster before it was published. */
    final Set<String> populated = new HashSet<>();

    final Set<String> approved = new TreeSet<>();

    /** The clusters that its rollout may have passed over. */
    final Set<String> absent = new HashSet<>();

    /** The clusters whose turn may have come. */
    final Set<String> admitted = new HashSet<>();

    final Set<String> commanded = new HashSet<>();
    final Map<String, Instant> written = new HashMap<>();
    boolean mayBeReleased;
  }

  /**
   * @param undoneTo the content that an undo names; 0 if there is no undo
   */
  private record Spec(int content, boolean paused, int undoneTo) {}

  private final List<Wave> waves = new ArrayList<>();
  private final List<Content> contents = new ArrayList<>(List.of(new Content()));
  private final Versions<Spec> spec = versions(new Spec(0, false, 0));
  private final int maxFailures = random.nextInt(3) / 2;
  private final boolean rollsBack = bySeed(List.of(true, true, false));

  /** Faults alone cannot keep a cluster unhealthy for this long. */
  private final Duration deadline = LONGEST_MOVE.multipliedBy(mostMoves).plusMinutes(4);

  /** The contents that a rollback may return to; 0 stands for none. */
  private final Set<Integer> stable = new TreeSet<>(Set.of(0));

  /** Contents by the product's revision numbers, which skip those that it never saw. */
  private final Map<Integer, Integer> byRevision = new HashMap<>(Map.of(0, 0));

  /** The contents that an undo has named in this history. */
  private final Set<Integer> undoneTo = new HashSet<>();

  private final Map<String, Integer> lastCommanded = new HashMap<>();

  RolloutScenario(long seed, int mostMoves) {
    super(seed, mostMoves);
  }

  @Override
  void begin() {
    for (String name : List.of("canary", "prod")) {
      waves.add(
          new Wave(
              name,
              new ArrayList<>(),
              pick(List.of(0, 3, 15)),
              random.nextInt(3) == 0,
              bySeed(List.of(1, MOST_CLUSTERS, 1, 2))));
    }
    waves.add(new Wave("rest", new ArrayList<>(), 0, false, MOST_CLUSTERS));
    addTo(waves.get(0));
    addTo(waves.get(2));
    for (int more = 2 + random.nextInt(2); more > 0; more--) {
      addTo(waves.get(random.nextInt(2)));
    }
    fleet.settle();
    absent.clear();
    publish();
  }

  @Override
  void change() {
    admit();
    switch (random.nextInt(12)) {
      case 0, 1, 2, 3 -> publish();
      case 4, 5 -> approve(waves.get(random.nextInt(2)));
      case 6 -> setPaused(!spec.latest().paused());
      case 7 -> undo();
      case 8 -> resume();
      case 9 -> addTo(pick(waves));
      default -> drift(anyCluster(), OBJECT);
    }
  }

  private void addTo(Wave wave) {
    if (members.size() < MOST_CLUSTERS) {
      String name = wave.name() + wave.clusters().size();
      wave.clusters().add(name);
      join(name, List.of(wave.name()));
    }
  }

  private void publish() {
    Content content = new Content();
    content.published = fleet.now();
    content.failsOn = random.nextInt(3) == 0 ? some(members.keySet(), 2) : Set.of();
    content.renders = random.nextBoolean();
    waves.stream()
        .filter(wave -> !absent.containsAll(wave.clusters()))
        .forEach(wave -> content.populated.add(wave.name()));
    spec.add(new Spec(contents.size(), spec.latest().paused(), 0));
    contents.add(content);
    say(
        "content "
            + spec.latest().content()
            + (content.renders ? " is unhealthy on " : " does not render on ")
            + content.failsOn);
    String rollout =
        "rollout: {progressDeadline: %ss, maxFailures: %s, onFailure: %s, waves: [%s, %s]}"
            .formatted(
                deadline.toSeconds(),
                maxFailures,
                rollsBack ? "Rollback" : "Halt",
                yaml(waves.get(0)),
                yaml(waves.get(1)));
    say(rollout);
    fleet.plugin(
        "p",
        """
        resources:
        - {apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {k: '%s', failsOn: '%s', cluster: '${{ cluster.name in params.unrendered ? params.missing : cluster.name }}'}}
        parameters: {unrendered: %s}
        health: [{target: {kind: ConfigMap}, healthy: '!object.data.failsOn.contains(object.data.cluster)'}]
        %s
        """
            .formatted(
                spec.latest().content(),
                content.failsOn,
                content.renders ? Set.of() : content.failsOn,
                rollout));
  }

  private static String yaml(Wave wave) {
    return "{name: %s, clusterSelector: {matchLabels: {%<s: 'yes'}}, soak: %ss, approval: %s, maxConcurrent: %s}"
        .formatted(wave.name(), wave.soakSeconds(), wave.approval(), wave.maxConcurrent());
  }

  /** As the command does, it waits for the status to describe the latest spec. */
  private boolean isStatusCurrent() {
    return onHub("p").at("/status/observedGeneration").asLong(0)
        == onHub("p").at("/metadata/generation").asLong();
  }

  private String rollout(String field) {
    return onHub("p").at("/status/rollout/" + field).asString("");
  }

  private void approve(Wave wave) {
    if (wave.approval() && isStatusCurrent()) {
      Set<String> approved = contents.get(spec.latest().content()).approved;
      approved.add(wave.name());
      annotate(WellKnownKeys.APPROVED_WAVES, rollout("id") + ":" + String.join(",", approved));
    }
  }

  private void setPaused(boolean paused) {
    spec.add(new Spec(spec.latest().content(), paused, spec.latest().undoneTo()));
    annotate(WellKnownKeys.ROLLOUT_PAUSED, paused ? "true" : "");
  }

  private void undo() {
    List<Integer> released =
        onHub("p")
            .at("/status/revisions")
            .valueStream()
            .filter(revision -> revision.path("released").asBoolean(false))
            .map(revision -> revision.path("revision").asInt())
            .filter(revision -> revision != onHub("p").at("/status/revision").asInt())
            .toList();
    if (isStatusCurrent() && !released.isEmpty()) {
      int revision = released.get(released.size() - 1);
      int content = byRevision.get(revision);
      require(contents.get(content).mayBeReleased, "a revision is released too early", revision);
      stable.add(content);
      undoneTo.add(content);
      spec.add(new Spec(spec.latest().content(), spec.latest().paused(), content));
      annotate(WellKnownKeys.UNDO, rollout("id") + ":" + revision);
    }
  }

  private void resume() {
    if (spec.latest().undoneTo() != 0) {
      spec.add(new Spec(spec.latest().content(), spec.latest().paused(), 0));
      annotate(WellKnownKeys.UNDO, "");
    } else if (!rollout("stop").isEmpty()) {
      annotate(WellKnownKeys.RESUMED, rollout("stop"));
    }
  }

  private void annotate(String key, String value) {
    say(key + " is set to '" + value + "'");
    fleet.hub.annotate("p", key, value);
  }

  @Override
  void catchingUp() {
    admit();
  }

  /** Takes each rollout that may be running as far as the docs allow by now. */
  private void admit() {
    for (int index = 1; index < contents.size(); index++) {
      int number = index;
      Content content = contents.get(index);
      if (spec.any(each -> each.content() == number)) {
        content.absent.addAll(absent);
      }
      if (spec.any(each -> each.equals(new Spec(number, false, 0))) && admit(content)) {
        content.mayBeReleased = true;
        stable.add(number);
      }
    }
  }

  /** Returns whether every wave may have passed. */
  private boolean admit(Content content) {
    long failures = 0;
    for (Wave wave : waves) {
      if (wave.approval() && !content.approved.contains(wave.name())) {
        return false;
      }
      content.admitted.addAll(wave.clusters());
      List<String> awaited =
          wave.clusters().stream().filter(cluster -> !content.absent.contains(cluster)).toList();
      failures += awaited.stream().filter(content.failsOn::contains).count();
      boolean passed =
          awaited.stream()
                  .allMatch(
                      cluster -> hasFailed(content, cluster) || hasSoaked(content, cluster, wave))
              && (!content.populated.contains(wave.name())
                  || wave.clusters().stream()
                      .anyMatch(cluster -> hasSoaked(content, cluster, wave)));
      if (!passed || failures > maxFailures) {
        return false;
      }
    }
    return true;
  }

  private boolean hasFailed(Content content, String cluster) {
    return content.failsOn.contains(cluster)
        && !fleet.now().isBefore(content.published.plus(deadline));
  }

  private boolean hasSoaked(Content content, String cluster, Wave wave) {
    return isHealthy(content, cluster)
        && !fleet.now().isBefore(content.written.get(cluster).plusSeconds(wave.soakSeconds()));
  }

  private static boolean rendersOn(Content content, String cluster) {
    return content.renders || !content.failsOn.contains(cluster);
  }

  private static boolean isHealthy(Content content, String cluster) {
    return content.written.containsKey(cluster) && !content.failsOn.contains(cluster);
  }

  @Override
  void check(Command command) {
    admit();
    CommandHeader header = command.getHeader();
    same(header.getAction(), Action.Apply, "a rollout sends another command than an apply");
    int number = appliedValue(command);
    same(
        byRevision.computeIfAbsent(header.getRevision(), revision -> number),
        number,
        "a command names the revision of another content");
    String cluster = header.getCluster();
    Content content = contents.get(number);
    int before = requireNonNullElse(lastCommanded.put(cluster, number), 0);
    if (number < before) {
      require(
          content.mayBeReleased && (rollsBack || undoneTo.contains(number)),
          "a cluster is taken back with no rollback or undo",
          header);
    } else if (!content.mayBeReleased && content.commanded.add(cluster)) {
      require(content.admitted.contains(cluster), "a cluster is ahead of its wave", header);
      Wave wave = waves.stream().filter(each -> each.clusters().contains(cluster)).findAny().get();
      List<String> others =
          wave.clusters().stream()
              .filter(other -> !other.equals(cluster) && content.commanded.contains(other))
              .filter(other -> !isHealthy(content, other) && !hasFailed(content, other))
              .filter(other -> !content.absent.contains(other))
              .toList();
      require(
          others.size() < wave.maxConcurrent() || content.absent.contains(cluster),
          "maxConcurrent is exceeded",
          cluster + " beside " + others);
    }
  }

  @Override
  public void wrote(CommandHeader command, JsonNode before, JsonNode after) {
    contents
        .get(Integer.parseInt(Json.text(after, "/data/k")))
        .written
        .putIfAbsent(command.getCluster(), fleet.now());
  }

  @Override
  void checkAtRest() {
    if (spec.latest().paused()) {
      setPaused(false);
    }
    if (random.nextInt(4) > 0) {
      waves.forEach(this::approve);
    }
    fleet.pass(deadline.multipliedBy(maxFailures + 2));
    rest();
    int latest = spec.latest().content();
    Content content = contents.get(latest);
    int kept = byRevision.get(Integer.parseInt(rollout("stable")));
    require(stable.contains(kept), "the stable revision has not passed every wave", kept);
    if (spec.latest().undoneTo() != 0) {
      same(rollout("phase") + " " + kept, "RolledBack " + spec.latest().undoneTo(), "no undo");
    } else if (Collections.disjoint(content.failsOn, content.absent)) {
      // A rollout that passes over the cluster on which it fails may end in any phase.
      same(rollout("phase"), checkWaves(latest, kept), "the rollout has the wrong phase");
    }
    if (rollout("phase").equals("Complete")) {
      same(kept, latest, "a complete rollout is not the stable one");
    }
    boolean uniform = List.of("Complete", "RolledBack").contains(rollout("phase"));
    for (ModelCluster cluster : fleet.clusters.values()) {
      boolean rendered = rendersOn(contents.get(kept), cluster.name);
      Integer expected =
          uniform && rendered ? Integer.valueOf(kept) : lastCommanded.get(cluster.name);
      same(
          cluster.value("m"),
          Objects.toString(expected, ""),
          cluster.name + " has another content");
      require(
          kept == 0 || expected != null || !rendered,
          "a new cluster lacks the stable revision",
          cluster.name);
    }
    stable.retainAll(Set.of(kept));
    undoneTo.clear();
  }

  /** Checks the clusters of the waves that have passed, and returns the phase that follows. */
  private String checkWaves(int latest, int kept) {
    Content content = contents.get(latest);
    List<String> reached = new ArrayList<>();
    String phase = "Complete";
    for (Wave wave : waves) {
      if (wave.approval() && !content.approved.contains(wave.name())) {
        phase = "AwaitingApproval";
        break;
      }
      reached.addAll(wave.clusters());
      if (reached.stream().filter(content.failsOn::contains).count() > maxFailures) {
        return rollsBack && kept != 0 ? "RolledBack" : "Halted";
      }
      if (!wave.clusters().isEmpty() && content.failsOn.containsAll(wave.clusters())) {
        phase = "Progressing";
        break;
      }
    }
    reached.removeIf(cluster -> !rendersOn(content, cluster));
    reached.forEach(
        cluster ->
            same(fleet.clusters.get(cluster).value("m"), "" + latest, cluster + " is left behind"));
    return phase;
  }
}
