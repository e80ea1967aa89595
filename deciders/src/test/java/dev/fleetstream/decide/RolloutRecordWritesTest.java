package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Command;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** When a FleetPlugin's rollout record is written, while clusters join. */
class RolloutRecordWritesTest {
  private static final String SPEC =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: default}, data: {v: %s}}]\n";
  private static final String WAVES =
      "rollout: {waves: [{name: canary, clusterSelector: {matchLabels: {ring: a}}}, {name: prod, clusterSelector: {}, approval: true}]}";

  private final Simulation fleet = new Simulation(1);

  @Test
  void clustersThatJoinTogetherCostOneWriteOnceTheirCountIsSteady() {
    install();
    joinOneEachSecond(20);
    assertThat(Json.text(plugin(), "/status/healthy")).isEqualTo("21/21");
    assertThat(metadataWrites()).isZero();

    fleet.pass(Duration.ofSeconds(6));
    assertThat(record().clusters()).isEqualTo(21);
    fleet.pass(Duration.ofMinutes(5));
    assertThat(metadataWrites()).isEqualTo(1);
  }

  @Test
  void aFleetThatNeverStopsGrowingIsRecordedOnceAMinute() {
    install();
    joinOneEachSecond(130);

    assertThat(metadataWrites()).isEqualTo(2);
    assertThat(record().clusters()).isGreaterThan(120);
  }

  @Test
  void eachWaveIsRecordedAheadOfItsStatusWhileClustersJoin() {
    install();
    joinOneEachSecond(3);
    List<String> shown = new ArrayList<>();
    fleet.hub.refusal =
        command -> {
          JsonNode status = Json.parse(command.getBody()).at("/1/value");
          if (command.getSubresource() != null && status.has("rollout")) {
            assertThat(stage(record().status())).isEqualTo(stage(status));
            shown.add(stage(status));
          }
          return null;
        };

    fleet.plugin("p", SPEC.formatted("b") + WAVES);
    joinOneEachSecond(6);
    long whileWaiting = metadataWrites();
    joinOneEachSecond(10);
    assertThat(metadataWrites()).isEqualTo(whileWaiting);
    fleet.approveWave("p", "prod");
    joinOneEachSecond(6);

    assertThat(shown)
        .containsSubsequence(
            "Progressing canary", "AwaitingApproval prod", "Progressing prod", "Complete ");
  }

  private void install() {
    fleet.cluster("canary", "{ring: a}");
    fleet.plugin("p", SPEC.formatted("a"));
    fleet.pass(Duration.ofMinutes(1));
    fleet.delivered.clear();
  }

  private void joinOneEachSecond(int clusters) {
    for (int i = 0; i < clusters; i++) {
      fleet.cluster("c" + fleet.clusters.size(), "{}");
      fleet.pass(Duration.ofSeconds(1));
    }
  }

  private long metadataWrites() {
    return fleet.delivered.stream()
        .filter(command -> command.getResource().equals("fleetplugins"))
        .map(Command::getSubresource)
        .filter(subresource -> subresource == null)
        .count();
  }

  private static String stage(JsonNode status) {
    return Json.text(status, "/rollout/phase") + " " + Json.text(status, "/rollout/wave");
  }

  private RolloutRecord record() {
    return RolloutRecord.in(plugin()).orElseThrow();
  }

  private JsonNode plugin() {
    return fleet.hub.objects.get("FleetPlugin/p");
  }
}
