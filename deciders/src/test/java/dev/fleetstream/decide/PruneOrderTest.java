package dev.fleetstream.decide;

import static dev.fleetstream.decide.Yamls.configMaps;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What has to happen before an old object goes, and what after. */
class PruneOrderTest {
  private static final Duration LONG = Duration.ofHours(1);
  private static final String APPROVAL =
      "rollout: {waves: [{name: all, clusterSelector: {}, approval: true}]}\n";
  private static final String WEB = "Deployment default/web";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @ParameterizedTest
  @ValueSource(strings = {"approval", "source", "broken source", "dependency", "template", "chart"})
  void whatAnotherPluginIsAboutToTakeStaysHoweverLongThatWaits(String awaited) {
    apply("old", configMaps("1", "a", "east-b", "dropped"));
    String objects = configMaps("1", "a", "${{ cluster.name }}-b");
    Runnable arrive = () -> fleet.plugin("new", objects);
    switch (awaited) {
      case "approval" -> {
        fleet.plugin("new", objects + APPROVAL);
        arrive = () -> fleet.approveWave("new", "all");
      }
      case "source" -> {
        fleet.hub.fetching.add("new");
        fleet.plugin("new", objects);
        arrive = () -> fleet.hub.fetched("new");
      }
      case "broken source" -> {
        fleet.hub.contentError = "no such repository";
        fleet.plugin("new", objects);
        fleet.hub.contentError = null;
        fleet.lost =
            record ->
                record instanceof Command command && command.getHeader().getPlugin().equals("new");
      }
      case "dependency" -> {
        fleet.plugin("new", objects + "dependsOn: [base]");
        arrive = () -> fleet.plugin("base", configMaps("1", "a"));
      }
      case "template" -> fleet.plugin("new", configMaps("${{ params.missing }}", "a", "east-b"));
      default -> {
        fleet.hub.helm = request -> configMaps("1", "a", "east-b").replace("resources: ", "");
        fleet.plugin(
            "new", "sources: [{helm: {repository: r, chart: c, version: '1'}}]\n" + APPROVAL);
        arrive = () -> fleet.approveWave("new", "all");
      }
    }

    fleet.hub.delete(FleetKind.PLUGIN, "old");
    fleet.pass(LONG);
    assertThat(fleet.state("east", "old")).startsWith("Waiting").contains("the plugin new");
    assertThat(east.objects).hasSize(3);

    fleet.lost = record -> false;
    arrive.run();
    fleet.pass(Duration.ofSeconds(10));
    assertThat(deleted()).containsExactly("ConfigMap default/dropped");
  }

  @Test
  void aWaitingPluginWithOtherObjectsHoldsNothingUp() {
    apply("p", configMaps("1", "a", "b"));
    apply("q", configMaps("1", "c", "${{ cluster.name }}-d") + APPROVAL);

    fleet.plugin("p", configMaps("1", "a"));
    fleet.pass(Duration.ofSeconds(6));

    assertThat(deleted()).containsExactly("ConfigMap default/b");
  }

  @Test
  void aPluginThatHasLongBeenUnreadableHoldsNothingUp() {
    apply("p", configMaps("1", "a", "b"));
    fleet.hub.contentError = "no such repository";
    apply("q", configMaps("1", "c"));
    fleet.hub.contentError = null;

    apply("p", configMaps("1", "a"));

    assertThat(deleted()).containsExactly("ConfigMap default/b");
  }

  @Test
  void anObjectPassesToAPluginThatDependsOnItsOwner() {
    apply("base", configMaps("1", "a", "b"));
    apply("app", configMaps("1", "c") + "dependsOn: [base]");

    fleet.plugin("app", configMaps("1", "b", "c") + "dependsOn: [base]");
    apply("base", configMaps("1", "a"));

    assertThat(deleted()).isEmpty();
    assertThat(fleet.state("east", "app")).isEqualTo("Healthy: 2 objects");
  }

  @ParameterizedTest
  @ValueSource(strings = {"p", "renamed"})
  void whatOldPodsUseGoesAfterTheRollout(String successor) {
    apply("p", workload("conf-1"));
    east.edit(
        WEB,
        live ->
            live.set(
                "status",
                Yamls.object(
                    "{observedGeneration: -1, replicas: 2, updatedReplicas: 1, availableReplicas: 1}")));

    if (!successor.equals("p")) {
      fleet.hub.delete(FleetKind.PLUGIN, "p");
    }
    apply(successor, workload("conf-2"));
    assertThat(deleted()).isEmpty();
    assertThat(fleet.state("east", "p")).contains("1 old object will not be pruned until " + WEB);

    east.edit(
        WEB,
        live ->
            live.set(
                "status", Yamls.object("{replicas: 1, updatedReplicas: 1, availableReplicas: 1}")));
    fleet.settle();
    assertThat(deleted()).containsExactly("ConfigMap default/conf-1");
  }

  @ParameterizedTest
  @CsvSource({"provided IP is already allocated, true", "spec.ports: Required value, false"})
  void whatHoldsItsSuccessorsAddressGoesFirst(String refusal, boolean goes) {
    String service =
        "resources: [{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {clusterIP: 10.96.0.53}}]";
    apply("p", service.formatted("old"));
    east.refusal =
        command ->
            command.getHeader().getObject().getName().equals("new")
                    && east.objects.containsKey("Service default/old")
                ? new Failure(FailureKind.Permanent, 422, refusal, false)
                : null;

    fleet.plugin("p", service.formatted("new"));
    fleet.pass(Duration.ofSeconds(6));

    assertThat(east.objects).containsOnlyKeys(goes ? "Service default/new" : "Service default/old");
  }

  private void apply(String plugin, String spec) {
    fleet.plugin(plugin, spec);
    fleet.pass(LONG);
  }

  private List<String> deleted() {
    return east.writes.stream()
        .filter(write -> write.startsWith("Deleted "))
        .map(write -> write.substring("Deleted ".length()))
        .toList();
  }

  private static String workload(String configMap) {
    return """
    resources:
    - {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}}
    - apiVersion: apps/v1
      kind: Deployment
      metadata: {name: web}
      spec: {template: {spec: {containers: [{name: main, envFrom: [{configMapRef: {name: %<s}}]}]}}}
    """
        .formatted(configMap);
  }
}
