package dev.fleetstream.applier;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.handover.HelmHandover;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ReleaseTest {
  private static final Fleet FLEET = new Fleet();

  @AfterAll
  static void stop() {
    FLEET.close();
  }

  @Test
  void aRepeatedReleaseFindsItsResultAndALateOneSparesAnObjectThatIsWantedAgain() {
    ObjectNode manifest = Fleet.configMap("1");
    Command release = release(FLEET.created(manifest));
    JsonNode released = Fleet.objectOf(FLEET.run(release, Result.Configured));
    assertThat(FLEET.run(again(release), Result.Configured).getRecovered()).isTrue();

    JsonNode taken =
        Fleet.objectOf(
            FLEET.run(Fleet.update(released, Fleet.with(manifest, "2")), Result.Configured));
    assertThat(taken.at("/metadata/managedFields").findValuesAsString("manager"))
        .containsExactly(WellKnownKeys.FIELD_MANAGER);
    FLEET.run(again(release), Result.Superseded);
    assertThat(FLEET.live(manifest)).contains((ObjectNode) taken);
  }

  @Test
  void anAccountWithNoRightToADeploymentsStatusStillReleasesIt() {
    FLEET.cluster.kubectl(
        "create", "role", "releaser", "--verb=get,patch", "--resource=deployments");
    FLEET.cluster.kubectl(
        "create", "rolebinding", "releaser", "--role=releaser", "--user=releaser");
    ObjectNode manifest =
        Fleet.manifest(
            "apps/v1",
            "Deployment",
            "released",
            "{'metadata': {'annotations': {'fleetstream.dev/hash': 'h'}}, 'spec': {'replicas': 0, 'selector': {'matchLabels': {'a': 'b'}},"
                + " 'template': {'metadata': {'labels': {'a': 'b'}}, 'spec': {'containers': [{'name': 'c', 'image': 'c'}]}}}}");
    JsonNode created = FLEET.created(manifest);
    Command release = release(created);
    release.setAccount("releaser");

    JsonNode released = Fleet.objectOf(FLEET.run(release, Result.Configured));
    assertThat(released.toString()).doesNotContain("fleetstream");
    assertThat(released.path("spec")).isEqualTo(created.path("spec"));
  }

  @Test
  void aLateRecordCommandWritesNothingOnceHelmHasGoneOn() {
    HelmHandover handover =
        new HelmHandover(
            "id", "late", 3, "chart", "1.0.0", null, Json.object(), Map.of(), List.of(), false);
    Command record =
        Fleet.command(
            Action.RecordRelease,
            Fleet.manifest("v1", "Secret", HelmHandover.secretName("late"), "{}"));
    record.setBody(Json.write(Json.tree(handover)));
    assertThat(Json.text(Fleet.objectOf(FLEET.run(record, Result.Created)), "/metadata/name"))
        .isEqualTo("sh.helm.release.v1.late.v3");

    FLEET.someoneApplies(
        Fleet.manifest(
            "v1",
            "Secret",
            "sh.helm.release.v1.late.v4",
            "{'metadata': {'labels': {'owner': 'helm', 'name': 'late', 'version': '4', 'status': 'deployed'}}}"));
    assertThat(FLEET.run(again(record), Result.Unchanged).getWrites()).isZero();
  }

  private static Command release(JsonNode known) {
    Command command = Fleet.delete(known);
    command.getHeader().setAction(Action.Release);
    command.setHandover(Handover.Release);
    return command;
  }

  private static Command again(Command command) {
    Command copy = Command.newBuilder(command).build();
    copy.getHeader().setId(UUID.randomUUID().toString());
    return copy;
  }
}
