package dev.fleetstream.applier;

import static dev.fleetstream.applier.Fleet.command;
import static dev.fleetstream.applier.Fleet.configMap;
import static dev.fleetstream.applier.Fleet.delete;
import static dev.fleetstream.applier.Fleet.fresh;
import static dev.fleetstream.applier.Fleet.inspect;
import static dev.fleetstream.applier.Fleet.manifest;
import static dev.fleetstream.applier.Fleet.objectOf;
import static dev.fleetstream.applier.Fleet.patch;
import static dev.fleetstream.applier.Fleet.with;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class DeletePatchInspectTest {
  @AutoClose private static final Fleet fleet = new Fleet();

  @Test
  void aDeleteCanBeRepeatedAndSparesARecreatedObject() {
    ObjectNode manifest = configMap("1");
    Command delete = delete(fleet.created(manifest));

    Outcome deleted = fleet.run(delete, Result.Deleted);
    assertThat(deleted.getRecovered()).isFalse();
    assertThat(deleted.getObject()).isNull();
    assertThat(fleet.live(manifest)).isEmpty();
    assertThat(fleet.run(delete, Result.Deleted).getRecovered()).isTrue();

    JsonNode recreated = fleet.created(manifest);
    assertThat(objectOf(fleet.run(delete, Result.Superseded))).isEqualTo(recreated);
  }

  @Test
  void aLateDeleteSparesWhatWasAppliedSinceButNotWhatOthersAddedTo() {
    ObjectNode manifest = configMap("1");
    JsonNode dropped = fleet.created(manifest);
    JsonNode wantedAgain =
        objectOf(fleet.run(Fleet.update(dropped, Fleet.with(manifest, "2")), Result.Configured));

    assertThat(objectOf(fleet.run(delete(dropped), Result.Superseded))).isEqualTo(wantedAgain);

    fleet.someonePatches(manifest, "[{'op': 'add', 'path': '/data/theirs', 'value': 'x'}]");
    assertThat(fleet.run(delete(wantedAgain), Result.Deleted).getWrites()).isEqualTo(1);
    assertThat(fleet.live(manifest)).isEmpty();
  }

  @Test
  void aDeleteReportsTheObjectOnlyIfItLingers() {
    JsonNode held =
        fleet.created(fresh("ConfigMap", "{'metadata': {'finalizers': ['example.com/hold']}}"));
    JsonNode namespace = fleet.created(fresh("Namespace", "{'metadata': {'namespace': ''}}"));
    JsonNode service = fleet.created(fresh("Service", "{'spec': {'ports': [{'port': 80}]}}"));

    for (JsonNode lingering : List.of(held, namespace)) {
      JsonNode last = objectOf(fleet.run(delete(lingering), Result.Deleted));
      assertThat(Json.text(last, "/metadata/deletionTimestamp")).isNotEmpty();
    }
    assertThat(fleet.run(delete(service), Result.Deleted).getObject()).isNull();
  }

  @Test
  void anObjectWhoseApiIsGoneCountsAsDeleted() {
    ObjectNode known = manifest("example.com/v1", "Ghost", "a", "{'metadata': {'uid': 'u'}}");

    assertThat(fleet.run(delete(known), Result.Deleted).getRecovered()).isTrue();
  }

  @Test
  void aDeleteWithoutUidRemovesOnlyWhatWeApplied() {
    JsonNode ours = fleet.created(configMap("1"));
    JsonNode theirs = fleet.someoneApplies(configMap("1"));

    fleet.run(command(Action.Delete, ours), Result.Deleted);

    assertThat(fleet.run(command(Action.Delete, ours), Result.Unchanged).getObject()).isNull();
    assertThat(objectOf(fleet.run(command(Action.Delete, theirs), Result.Superseded)))
        .isEqualTo(theirs);
    assertThat(fleet.live(theirs)).isPresent();
  }

  @Test
  void aPatchIsSupersededByAFailedTestAConflictOrAMissingObject() {
    JsonNode object = fleet.someoneApplies(configMap("1"));
    Command guarded =
        patch(
            object,
            "[{'op': 'test', 'path': '/data/a', 'value': '1'}, {'op': 'add', 'path': '/data/a', 'value': '2'}]");

    JsonNode patched = objectOf(fleet.run(guarded, Result.Configured));

    assertThat(patched.at("/metadata/managedFields").findValuesAsString("manager"))
        .contains("fleetstream");
    assertThat(objectOf(fleet.run(guarded, Result.Superseded))).isEqualTo(patched);
    fleet.run(
        patch(object, "[{'op': 'add', 'path': '/metadata/resourceVersion', 'value': '1'}]"),
        Result.Superseded);
    fleet.someoneDeletes(object);
    assertThat(fleet.run(guarded, Result.Superseded).getObject()).isNull();
  }

  @Test
  void aFencedPatchPassesStatusChurnButNoOtherChangeAndIsNotRepeated() {
    JsonNode quota =
        fleet.someoneApplies(fresh("ResourceQuota", "{'spec': {'hard': {'pods': '1'}}}"));
    Command command =
        fenced(patch(quota, "[{'op': 'add', 'path': '/spec/hard/pods', 'value': '2'}]"), quota);
    Futures.await(
        fleet.someone.patch(
            Fleet.path(quota).subresource("status"),
            Json.parse(
                Fleet.json(
                    "[{'op': 'add', 'path': '/status', 'value': {'used': {'pods': '1'}}}]"))));

    assertThat(fleet.run(command, Result.Configured).getRecovered()).isFalse();
    assertThat(fleet.run(command, Result.Configured).getRecovered()).isTrue();

    JsonNode edited =
        fleet.someonePatches(quota, "[{'op': 'add', 'path': '/spec/hard/pods', 'value': '3'}]");
    assertThat(objectOf(fleet.run(command, Result.Superseded))).isEqualTo(edited);
    Command wrong =
        fenced(patch(edited, "[{'op': 'add', 'path': '/spec/hrad', 'value': {}}]"), edited);
    assertThat(fleet.run(wrong, Result.Failed).getFailure().getMessage()).contains("spec.hrad");

    fleet.someoneDeletes(quota);
    assertThat(fleet.run(command, Result.Superseded).getObject()).isNull();
    assertThat(fleet.live(quota)).isEmpty();
  }

  @Test
  void anEvictionSparesARecreatedObject() {
    ObjectNode manifest = fresh("Pod", "{'spec': {'containers': [{'name': 'a', 'image': 'a'}]}}");
    Command evict = delete(fleet.someoneApplies(manifest));
    evict.getHeader().setAction(Action.Evict);

    assertThat(fleet.run(evict, Result.Deleted).getObject()).isNull();
    JsonNode recreated = fleet.someoneApplies(manifest);
    assertThat(objectOf(fleet.run(evict, Result.Superseded))).isEqualTo(recreated);
  }

  private static Command fenced(Command patch, JsonNode known) {
    return Command.newBuilder(patch)
        .setUid(Json.text(known, "/metadata/uid"))
        .setResourceVersion(Json.text(known, "/metadata/resourceVersion"))
        .setFingerprint(ObjectDiff.contentHash(known))
        .build();
  }

  @Test
  void aPatchThatIsWrongInItselfFailsForGood() {
    JsonNode object = fleet.someoneApplies(configMap("1"));

    for (String operations :
        List.of(
            "[{'op': 'remove', 'path': '/no/such/path'}]",
            "[{'op': 'test', 'path': '/data/a', 'value': '1'}, {'op': 'add', 'path': '/data/a b', 'value': '2'}]")) {
      assertThat(fleet.run(patch(object, operations), Result.Failed).getFailure().getKind())
          .isEqualTo(FailureKind.Permanent);
    }
  }

  @Test
  void aStatusPatchOnTheHubReportsToTheHubTopicWithoutTheObject() {
    JsonNode quota = fleet.someoneApplies(fresh("ResourceQuota", "{'spec': {}}"));
    Command command =
        patch(quota, "[{'op': 'add', 'path': '/status', 'value': {'used': {'pods': '3'}}}]");
    command.setSubresource("status");
    command.getHeader().setCluster(Topic.HUB_KEY);
    command.setConnection(new Connection(ConnectionType.Hub, null, null, null));

    assertThat(fleet.run(command, Result.Configured).getObject()).isNull();
    assertThat(Json.text(fleet.live(quota).orElseThrow(), "/status/used/pods")).isEqualTo("3");
  }

  @Test
  void anInspectShowsWhatWouldChangeAndWritesNothing() {
    ObjectNode manifest = configMap("1");
    assertThat(fleet.run(inspect(manifest), Result.Unchanged).getObject()).isNull();
    assertThat(fleet.live(manifest)).isEmpty();
    JsonNode theirs = fleet.someoneApplies(manifest);

    Outcome plain = fleet.run(command(Action.Inspect, manifest), Result.Unchanged);
    Outcome equal = fleet.run(inspect(manifest), Result.Unchanged);
    Outcome different = fleet.run(inspect(with(manifest, "2")), Result.Unchanged);

    assertThat(plain.getDiff()).isNull();
    assertThat(equal.getDiff()).isEmpty();
    assertThat(different.getDiff()).containsExactly(new FieldChange("/data/a", "\"1\"", "\"2\""));
    assertThat(objectOf(plain)).isEqualTo(theirs).isEqualTo(fleet.live(manifest).orElseThrow());
  }
}
