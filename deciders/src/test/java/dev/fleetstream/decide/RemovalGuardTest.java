package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** One plugin on ten clusters. */
class RemovalGuardTest {
  private static final Duration LONG = Duration.ofHours(1);
  private static final Duration GRACE = Duration.ofSeconds(6);

  private Simulation fleet;

  @BeforeEach
  void install() {
    install(1);
  }

  private void install(long seed) {
    fleet = new Simulation(seed);
    relabel(0, 10, "live");
    select("live", "");
    assertThat(installed()).isEqualTo(10);
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void aTypoIsHeldAndClearsWhenItIsFixed(long seed) {
    install(seed);
    select("lvie", "");
    fleet.pass(LONG);
    assertThat(held().path("count").asInt()).isEqualTo(10);
    assertThat(fleet.state("c0", "p"))
        .startsWith("Held")
        .contains("stage=lvie", "fleetstream approve p --removals");

    select("live", "");
    fleet.pass(LONG);
    assertThat(held().isMissingNode()).isTrue();
    assertThat(fleet.state("c0", "p")).startsWith("Healthy");
    assertThat(fleet.clusters.values()).allMatch(cluster -> cluster.writes.size() == 1);
  }

  @Test
  void relabellingOneByOneIsHeldFromTheFourthOn() {
    for (int i = 0; i < 10; i++) {
      relabel(i, i + 1, "trial");
      fleet.pass(Duration.ofMinutes(1));
    }
    fleet.pass(LONG);

    assertThat(installed()).isEqualTo(7);
    assertThat(held().path("count").asInt()).isEqualTo(7);
  }

  @Test
  void removalsFurtherApartThanTenMinutesGoAhead() {
    for (int i = 0; i < 9; i += 3) {
      relabel(i, i + 3, "trial");
      fleet.pass(Duration.ofMinutes(11));
    }

    assertThat(installed()).isEqualTo(1);
  }

  @Test
  void theLastClustersOfAMistakeThatIsFixedOneByOneDoNotSlipThrough() {
    relabel(0, 10, "lvie");
    fleet.pass(GRACE);
    for (int i = 0; i < 10; i++) {
      relabel(i, i + 1, "live");
      fleet.pass(Duration.ofMinutes(1));
    }

    assertThat(fleet.clusters.values()).allMatch(cluster -> cluster.writes.size() == 1);
  }

  @Test
  void anApprovalCoversOnlyWhatWasPendingAndOnlyOnce() {
    relabel(0, 4, "trial");
    fleet.pass(GRACE);
    String id = held().path("id").asString();
    relabel(4, 6, "trial");
    fleet.pass(GRACE);

    fleet.hub.annotate("p", WellKnownKeys.APPROVED_REMOVALS, id);
    fleet.pass(LONG);
    assertThat(installed()).isEqualTo(6);
    assertThat(held().path("clusters")).map(JsonNode::asString).containsExactly("c4", "c5");
    assertThat(fleet.all(AuditRecord.class))
        .filteredOn(record -> record.getAction() == Action.Approve)
        .hasSize(4);

    relabel(0, 6, "live");
    fleet.pass(LONG);
    select("lvie", "");
    fleet.pass(LONG);
    assertThat(installed()).isEqualTo(10);
  }

  @Test
  void anApprovalCannotBeGivenInAdvance() {
    fleet.hub.annotate("p", WellKnownKeys.APPROVED_REMOVALS, "9".repeat(18));
    select("lvie", "");
    fleet.pass(LONG);
    fleet.hub.list();
    fleet.pass(LONG);

    assertThat(installed()).isEqualTo(10);
  }

  @Test
  void aDeletedPluginIsHeldAndALossOfKafkaDoesNotReleaseIt() {
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(LONG);
    assertThat(held().path("count").asInt()).isEqualTo(10);
    fleet.loseKafka();
    fleet.pass(LONG);
    assertThat(installed()).isEqualTo(10);
  }

  @Test
  void anApprovedDeletionRemovesTheObjectsAndThenThePlugin() {
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(GRACE);
    fleet.hub.annotate("p", WellKnownKeys.APPROVED_REMOVALS, held().path("id").asString());
    fleet.pass(GRACE);

    assertThat(installed()).isZero();
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @ParameterizedTest
  @CsvSource({"0, 1, 10", "3, 3, 7", "3, 4, 10", "10, 10, 0"})
  void theLimitItselfIsAllowed(int limit, int leaving, int left) {
    select("live", "maxRemovals: " + limit);
    relabel(0, leaving, "trial");
    fleet.pass(LONG);

    assertThat(installed()).isEqualTo(left);
  }

  @Test
  void raisingTheLimitReleasesAHold() {
    relabel(0, 10, "trial");
    fleet.pass(LONG);
    select("live", "maxRemovals: 10");
    fleet.pass(GRACE);

    assertThat(installed()).isZero();
  }

  @Test
  void aDeletionThatIsHeldCanBeTurnedIntoOrphaning() {
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(LONG);
    select("live", "deletionPolicy: Orphan");
    fleet.pass(LONG);

    assertThat(installed()).isEqualTo(10);
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  private void relabel(int from, int to, String stage) {
    IntStream.range(from, to).forEach(i -> fleet.cluster("c" + i, "{stage: " + stage + "}"));
    fleet.settle();
  }

  private void select(String stage, String controls) {
    fleet.plugin(
        "p",
        """
        installStrategy: {type: Selector, clusterSelector: {matchLabels: {stage: %s}}}
        resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]
        %s
        """
            .formatted(stage, controls));
    fleet.settle();
  }

  private long installed() {
    return fleet.clusters.values().stream().filter(cluster -> !cluster.objects.isEmpty()).count();
  }

  private JsonNode held() {
    return fleet.hub.objects.get("FleetPlugin/p").at("/status/heldRemovals");
  }
}
