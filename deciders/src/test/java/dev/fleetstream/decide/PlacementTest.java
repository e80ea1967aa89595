package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class PlacementTest {
  private static final String SETTINGS =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: 'is ${{ params }}'}}]\n";
  private static final String ON_PROD =
      "installStrategy: {type: Selector, clusterSelector: {matchLabels: {env: prod}}}\n";
  private static final String A = "ConfigMap default/a";

  private final Simulation fleet = new Simulation(1);

  @Test
  void aPluginReachesTheClustersThatMatchOrNameItUnlessTheyOptOut() {
    fleet.cluster("matching", "{env: prod}");
    fleet.cluster("other", "{env: test}");
    fleet.cluster("naming", "{}", "[{name: p}]");
    fleet.cluster("declining", "{env: prod}", "[{name: p, enabled: false}]");
    fleet.plugin("p", ON_PROD + SETTINGS);
    fleet.settle();

    assertThat(fleet.clusters.values())
        .filteredOn(cluster -> cluster.objects.containsKey(A))
        .extracting(cluster -> cluster.name)
        .containsExactly("matching", "naming");
    assertThat(fleet.notes(Finding.NotSelected))
        .contains("the cluster's labels do not satisfy env=prod", "the cluster opts out");
  }

  @Test
  void laterLayersOfParametersWinAndMapsMerge() {
    ModelCluster east =
        fleet.cluster("east", "{region: eu}", "[{name: p, parameters: {map: {c: cluster}}}]");
    fleet.plugin(
        "p",
        SETTINGS
            + """
        parameters: {map: {a: base, b: base, c: base}, list: [1, 2]}
        overrides:
          - {clusterSelector: {}, parameters: {map: {b: first, c: first}, list: [3]}}
          - {clusterSelector: {matchLabels: {region: eu}}, parameters: {map: {b: second}}}
          - {clusterSelector: {matchLabels: {region: us}}, parameters: {map: {a: elsewhere}}}
        """);
    fleet.settle();

    assertThat(Json.text(east.objects.get(A), "/data/k"))
        .isEqualTo("is {\"list\":[3],\"map\":{\"a\":\"base\",\"b\":\"second\",\"c\":\"cluster\"}}");
  }

  @Test
  void whenIsJudgedOnTheClustersFactsAndAnErrorInItRemovesNothing() {
    ModelCluster east = fleet.cluster("east", "{}");
    String strategy = "installStrategy: {type: Selector, clusterSelector: {}, when: '%s'}\n";
    fleet.plugin("p", strategy.formatted("cluster.version.minor >= 31") + SETTINGS);
    fleet.plugin("future", strategy.formatted("cluster.version.minor >= 99") + SETTINGS);
    fleet.settle();
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(fleet.state("east", "future")).isEqualTo("none");

    fleet.plugin("p", strategy.formatted("cluster.labels.tier == \"x\"") + SETTINGS);
    fleet.pass(Duration.ofMinutes(1));

    assertThat(fleet.state("east", "p"))
        .startsWith("Failed: spec.installStrategy.when")
        .contains("tier");
    assertThat(east.objects).containsKey(A);
  }

  @Test
  void aClusterThatNamesAMissingPluginSaysSo() {
    fleet.cluster("east", "{}", "[{name: tpyo}]");
    fleet.settle();
    assertThat(fleet.state("east", "tpyo")).startsWith("Waiting").contains("no such FleetPlugin");

    fleet.cluster("east", "{}");
    fleet.settle();
    assertThat(fleet.state("east", "tpyo")).isEqualTo("none");
  }

  @Test
  void aBrokenSourceKeepsTheLastGoodRevisionEvenForANewCluster() {
    fleet.cluster("east", "{}");
    fleet.plugin("p", SETTINGS);
    fleet.settle();

    fleet.hub.contentError = "install.yaml, line 3: not YAML";
    fleet.plugin("p", SETTINGS + ON_PROD);
    ModelCluster west = fleet.cluster("west", "{}");
    fleet.pass(Duration.ofMinutes(1));

    assertThat(fleet.state("east", "p"))
        .isEqualTo("Failed: install.yaml, line 3: not YAML (revision 1 stays in force)");
    assertThat(fleet.clusters.get("east").objects).containsKey(A);
    assertThat(west.objects).containsKey(A);
  }

  @Test
  void theFinalizerKeepsADeletedPluginUntilItsObjectsHaveGone() {
    ModelCluster east = fleet.cluster("east", "{}");
    fleet.plugin("p", SETTINGS);
    fleet.settle();

    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.settle();
    assertThat(fleet.hub.objects).containsKey("FleetPlugin/p");
    assertThat(east.objects).containsKey(A);

    fleet.pass(Duration.ofSeconds(6));
    assertThat(east.objects).isEmpty();
    assertThat(fleet.hub.objects).containsOnlyKeys("FleetCluster/east");
    assertThat(fleet.tasks)
        .flatMap(task -> task.store.keys("", "", 1_000))
        .noneMatch(key -> key.matches(".*/p(/.*)?|.*ConfigMap/default.*"));
  }

  @Test
  void deletingAClusterOrTheDefinitionLeavesObjectsInPlace() {
    ModelCluster east = fleet.cluster("east", "{}");
    ModelCluster west = fleet.cluster("west", "{}");
    fleet.plugin("p", SETTINGS);
    fleet.settle();

    fleet.hub.delete(FleetKind.CLUSTER, "east");
    fleet.hub.definitionDeleted = true;
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(Duration.ofMinutes(1));

    assertThat(east.objects).containsKey(A);
    assertThat(west.objects).containsKey(A);
    assertThat(fleet.hub.objects).containsOnlyKeys("FleetCluster/west");
    assertThat(fleet.installations).isEmpty();
  }

  @Test
  void aListFindsADeletionThatTheWatchMissed() {
    ModelCluster east = fleet.cluster("east", "{}");
    fleet.plugin("p", SETTINGS);
    fleet.settle();

    fleet.hub.objects.remove("FleetPlugin/p");
    fleet.restart();
    fleet.pass(Duration.ofSeconds(6));

    assertThat(east.objects).isEmpty();
  }

  @Test
  void aLargeFleetIsReachedInBoundedStepsWithContentSentOnceAPartition() {
    IntStream.range(0, 450).forEach(i -> fleet.cluster("c" + i, "{}"));
    fleet.settle();
    fleet.plugin("p", SETTINGS);
    fleet.settle();

    assertThat(fleet.installations.values())
        .hasSize(450)
        .allMatch(status -> status.getState() == InstallationState.Healthy);
    assertThat(fleet.all(ClusterEvent.class))
        .filteredOn(event -> event.getChunk() != null)
        .hasSize(2);
    int inOneStep = 0;
    for (Output output : fleet.tasks.get(0).outputs) {
      inOneStep = output.topic() == Topic.DECISIONS ? 0 : inOneStep + 1;
      assertThat(inOneStep).isLessThan(450);
    }
    assertThat(Json.text(fleet.hub.objects.get("FleetPlugin/p"), "/status/healthy"))
        .isEqualTo("450/450");
    assertThat(fleet.delivered)
        .filteredOn(command -> command.getHeader().getObject().getKind().equals("FleetPlugin"))
        .hasSizeLessThan(5);
  }

  @Test
  void onlyAChangeOfContentMakesARevision() {
    fleet.cluster("east", "{env: prod}");
    fleet.plugin("p", SETTINGS);
    fleet.plugin("p", SETTINGS + ON_PROD + "adoption: Never");
    fleet.settle();
    assertThat(fleet.hub.objects.get("FleetPlugin/p").at("/status/revision").asInt()).isEqualTo(1);

    fleet.plugin("p", SETTINGS + "parameters: {a: 1}");
    fleet.settle();
    assertThat(fleet.hub.objects.get("FleetPlugin/p").at("/status/revision").asInt()).isEqualTo(2);
  }

  @Test
  void afterTheLossOfKafkaRevisionsGoOnAndNoObjectChanges() {
    ModelCluster east = fleet.cluster("east", "{}");
    fleet.plugin("p", SETTINGS);
    fleet.plugin("p", SETTINGS + "parameters: {a: 1}");
    fleet.settle();
    east.writes.clear();

    fleet.loseKafka();
    fleet.pass(Duration.ofMinutes(1));

    assertThat(east.writes).isEmpty();
    assertThat(fleet.installations.get("installation/east/p").getRevision()).isEqualTo(2);
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void aFleetAtRestWritesNothingEvenAfterRelists() {
    ModelCluster east = fleet.cluster("east", "{}");
    fleet.plugin("p", SETTINGS + "namespace: apps");
    fleet.pass(Duration.ofSeconds(5));
    fleet.delivered.clear();

    fleet.hub.list();
    east.discover();
    east.list();
    fleet.pass(Duration.ofHours(1));

    assertThat(fleet.delivered).isEmpty();
    assertThat(fleet.tasks).allMatch(task -> Timers.wakes(task.store).isEmpty());
  }
}
