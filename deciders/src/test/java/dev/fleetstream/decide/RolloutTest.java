package dev.fleetstream.decide;

import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Seven clusters: a0 is the canary, b0 to b3 need an approval, c0 and c1 are the rest. */
class RolloutTest {
  private static final Duration LONG = Duration.ofHours(1);
  private static final String SPEC =
      """
      resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: default}, data: {v: %s}}]
      health: [{target: {kind: ConfigMap}, healthy: "object.data.v != 'broken' && !has(object.unhealthy)"}]
      rollout:
        waves:
          - {name: canary, clusterSelector: {matchLabels: {ring: a}}, soak: 5m}
          - {name: prod, clusterSelector: {matchLabels: {ring: b}}, maxConcurrent: "50%%", approval: true}
        progressDeadline: 2m
      """;
  private static final String MAP = "ConfigMap default/m";

  private Simulation fleet;

  @BeforeEach
  void install() {
    install(1);
  }

  private void install(long seed) {
    fleet = new Simulation(seed);
    List.of("a0", "b0", "b1", "b2", "b3", "c0", "c1").forEach(this::join);
    publish("1x");
    approve();
    pass(LONG);
    assertThat(versions()).isEqualTo("1 1111 11");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3})
  void aRevisionGoesWaveByWave(long seed) {
    install(seed);
    publish("2x");
    minutes(4);
    assertThat(versions()).isEqualTo("2 1111 11");
    assertThat(fleet.state("c0", "p"))
        .startsWith("Waiting")
        .contains("the wave canary is under way");

    pass(LONG);
    assertThat(versions()).isEqualTo("2 1111 11");
    assertThat(fleet.state("b0", "p")).contains("fleetstream approve p --wave prod");

    makeUnhealthy("b0", "b1");
    approve();
    minutes(1);
    assertThat(versions()).isEqualTo("2 2211 11");
    makeHealthy("b1");
    pass(Duration.ofSeconds(10));
    assertThat(versions()).isEqualTo("2 2222 11");
    makeHealthy("b0");
    minutes(1);
    assertThat(versions()).isEqualTo("2 2222 22");
    assertThat(rollout("phase")).isEqualTo("Complete");
    assertThat(audited(Action.Approve, 2)).containsExactlyInAnyOrder("b0", "b1", "b2", "b3");
  }

  @Test
  void aClusterThatWaitsIsHealedToItsOldRevision() {
    publish("2x");
    fleet.clusters.get("b0").delete(MAP);
    fleet.clusters.get("c0").edit(MAP, map -> map.withObjectProperty("data").put("v", "9x"));
    minutes(1);

    assertThat(versions()).isEqualTo("2 1111 11");
  }

  @Test
  void anApprovalCoversOneRevision() {
    publish("2x");
    approve();
    minutes(1);
    publish("3x");
    pass(LONG);

    assertThat(versions()).isEqualTo("3 1111 11");
  }

  @Test
  void aWaveThatHasLostItsClustersStillNeedsItsApproval() {
    fleet.plugin("p", SPEC.formatted("2x").replace("{ring: b}", "{ring: typo}"));
    pass(LONG);
    assertThat(versions()).isEqualTo("2 1111 11");
    assertThat(rollout("waves/1/clusters")).isEqualTo("0");

    approve();
    pass(LONG);
    assertThat(versions()).isEqualTo("2 2222 22");
  }

  @Test
  void aFailureHaltsUntilTheSpecChanges() {
    publish("broken");
    approve();
    pass(LONG);
    assertThat(versions()).isEqualTo("b 1111 11");
    assertThat(rollout("phase")).isEqualTo("Halted");
    assertThat(fleet.state("a0", "p")).startsWith("Failed").contains("not healthy within 2m");

    publish("3x");
    approve();
    pass(LONG);
    assertThat(versions()).isEqualTo("3 3333 33");
  }

  @Test
  void aRollbackSticksThroughRelistsAndChangesOfControls() {
    publish("broken", "  onFailure: Rollback");
    pass(LONG);
    fleet.hub.list();
    publish("broken", "  onFailure: Rollback\nmaxRemovals: 9");
    pass(LONG);

    assertThat(versions()).isEqualTo("1 1111 11");
    assertThat(rollout("phase")).isEqualTo("RolledBack");
    assertThat(audited(Action.Rollback, 1)).containsExactly("a0");
    assertThat(writes()).containsExactly(3, 1, 1, 1, 1, 1, 1);
  }

  @Test
  void failuresUpToTheLimitAreTolerated() {
    makeUnhealthy("b0");
    publish("2x", "  maxFailures: 1");
    approve();
    pass(LONG);

    assertThat(versions()).isEqualTo("2 2222 22");
  }

  @Test
  void anUnhealthyPeriodRestartsTheSoakAndCountsTowardsTheDeadline() {
    publish("2x");
    approve();
    for (int i = 0; i < 3; i++) {
      minutes(4);
      makeUnhealthy("a0");
      pass(Duration.ofSeconds(50));
      makeHealthy("a0");
    }
    pass(LONG);

    assertThat(versions()).isEqualTo("2 1111 11");
    assertThat(rollout("phase")).isEqualTo("Halted");

    fleet.hub.annotate("p", WellKnownKeys.RESUMED, rollout("stop"));
    pass(LONG);
    assertThat(versions()).isEqualTo("2 2222 22");
  }

  @Test
  void timeInWhichNothingRanIsNoSoak() {
    publish("2x");
    approve();
    minutes(1);
    fleet.jump(LONG.toMillis());
    minutes(3);
    assertThat(versions()).isEqualTo("2 1111 11");

    minutes(2);
    assertThat(versions()).isEqualTo("2 2222 22");
  }

  @Test
  void aPauseAdmitsNoCluster() {
    publish("2x");
    approve();
    fleet.hub.annotate("p", WellKnownKeys.ROLLOUT_PAUSED, "true");
    pass(LONG);
    assertThat(versions()).isEqualTo("2 1111 11");

    fleet.hub.annotate("p", WellKnownKeys.ROLLOUT_PAUSED, "");
    pass(LONG);
    assertThat(versions()).isEqualTo("2 2222 22");
  }

  @Test
  void anUndoHoldsUntilTheNextRevision() {
    publish("2x");
    approve();
    pass(LONG);
    fleet.hub.annotate("p", WellKnownKeys.UNDO, rollout("id") + ":1");
    minutes(1);
    assertThat(versions()).isEqualTo("1 1111 11");

    fleet.loseKafka();
    pass(LONG);
    assertThat(versions()).isEqualTo("1 1111 11");

    publish("3x");
    pass(LONG);
    assertThat(versions()).isEqualTo("3 1111 11");
  }

  @Test
  void aClusterThatJoinsGetsWhatItsWaveHas() {
    publish("2x");
    pass(LONG);
    join("a1");
    join("b4");
    minutes(1);

    assertThat(versions()).isEqualTo("22 11111 11");
    assertThat(fleet.clusters.get("a1").writes).hasSize(1);
  }

  @Test
  void anUnreachableClusterIsPassedOverAndCatchesUp() {
    fleet.clusters.get("b1").loseContact();
    publish("2x");
    approve();
    pass(LONG);
    assertThat(versions()).isEqualTo("2 2122 22");

    fleet.clusters.get("b1").discover();
    minutes(1);
    assertThat(versions()).isEqualTo("2 2222 22");
  }

  @Test
  void aCanaryThatCannotBeReachedProvesNothing() {
    fleet.clusters.get("a0").loseContact();
    publish("2x");
    approve();
    pass(LONG);

    assertThat(versions()).isEqualTo("1 1111 11");
    assertThat(rollout("message")).contains("no cluster that can try");
  }

  @ParameterizedTest
  @CsvSource({"2x,Halt,2,AwaitingApproval", "broken,Halt,b,Halted", "broken,Rollback,1,RolledBack"})
  void losingKafkaReleasesNothing(String version, String onFailure, String canary, String phase) {
    publish(version, "  onFailure: " + onFailure);
    pass(LONG);
    List<Integer> before = writes();

    fleet.loseKafka();
    pass(LONG);
    assertThat(writes()).isEqualTo(before);
    assertThat(rollout("phase")).isEqualTo(phase);

    fleet.clusters.get("b0").delete(MAP);
    minutes(1);
    assertThat(versions()).isEqualTo(canary + " 1111 11");
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10})
  void whateverHappensABrokenRevisionStaysOnTheCanaryAndTheLastGoodOneArrives(long seed) {
    install(seed);
    Random random = new Random(seed);
    for (int i = 0; i < 25; i++) {
      switch (random.nextInt(7)) {
        case 0 ->
            fleet.plugin(
                "p",
                SPEC.formatted("broken") + (random.nextBoolean() ? "  onFailure: Rollback" : ""));
        case 1 -> fleet.plugin("p", SPEC.formatted(random.nextInt(4) + "x"));
        case 2 -> fleet.hub.annotate("p", WellKnownKeys.APPROVED_WAVES, rollout("id") + ":prod");
        case 3 -> {
          fleet.settle();
          fleet.loseKafka();
        }
        case 4 -> fleet.hub.list();
        default -> pass(Duration.ofSeconds(random.nextInt(400)));
      }
      fleet.advance(random.nextInt(100));
      assertThat(versions().substring(1)).doesNotContain("b");
    }
    publish("7x");
    approve();
    pass(LONG);

    assertThat(versions()).isEqualTo("7 7777 77");
  }

  private void join(String name) {
    fleet.cluster(name, "{ring: " + name.charAt(0) + "}");
  }

  private void publish(String version) {
    publish(version, "");
  }

  private void publish(String version, String more) {
    fleet.plugin("p", SPEC.formatted(version) + more);
    pass(Duration.ofSeconds(5));
  }

  private void approve() {
    fleet.hub.annotate("p", WellKnownKeys.APPROVED_WAVES, rollout("id") + ":prod");
  }

  private void makeUnhealthy(String... clusters) {
    Stream.of(clusters)
        .forEach(name -> fleet.clusters.get(name).edit(MAP, map -> map.put("unhealthy", true)));
  }

  private void makeHealthy(String cluster) {
    fleet.clusters.get(cluster).edit(MAP, map -> map.remove("unhealthy"));
  }

  private void minutes(int count) {
    pass(Duration.ofMinutes(count));
  }

  private void pass(Duration time) {
    fleet.pass(time);
  }

  private String rollout(String field) {
    return Json.text(fleet.hub.objects.get("FleetPlugin/p"), "/status/rollout/" + field);
  }

  /** A character for each cluster, and a word for each wave. */
  private String versions() {
    return String.join(
        " ",
        fleet.clusters.values().stream()
            .collect(
                groupingBy(
                    cluster -> cluster.name.charAt(0),
                    TreeMap::new,
                    Collectors.mapping(
                        cluster ->
                            Optional.ofNullable(cluster.objects.get(MAP))
                                .map(map -> Json.text(map, "/data/v").substring(0, 1))
                                .orElse("-"),
                        joining())))
            .values());
  }

  private List<Integer> writes() {
    return fleet.clusters.values().stream().map(cluster -> cluster.writes.size()).toList();
  }

  private List<String> audited(Action action, int revision) {
    return fleet.all(AuditRecord.class).stream()
        .filter(record -> record.getAction() == action && record.getRevision() == revision)
        .map(AuditRecord::getCluster)
        .toList();
  }
}
