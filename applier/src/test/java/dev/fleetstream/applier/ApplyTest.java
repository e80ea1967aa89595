package dev.fleetstream.applier;

import static dev.fleetstream.applier.Fleet.command;
import static dev.fleetstream.applier.Fleet.configMap;
import static dev.fleetstream.applier.Fleet.creation;
import static dev.fleetstream.applier.Fleet.fresh;
import static dev.fleetstream.applier.Fleet.inspect;
import static dev.fleetstream.applier.Fleet.json;
import static dev.fleetstream.applier.Fleet.manifest;
import static dev.fleetstream.applier.Fleet.objectOf;
import static dev.fleetstream.applier.Fleet.patch;
import static dev.fleetstream.applier.Fleet.update;
import static dev.fleetstream.applier.Fleet.with;
import static dev.fleetstream.applier.Topics.soon;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.diff.SemanticEquality;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import java.util.Base64;
import java.util.List;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ApplyTest {
  @AutoClose private static final Fleet fleet = new Fleet();

  @Test
  void createsUpdatesAndNoticesWhenNothingChanges() {
    ObjectNode manifest = configMap("1");

    JsonNode created = fleet.created(manifest);
    Outcome updated = fleet.run(update(created, with(manifest, "2")), Result.Configured);
    fleet.run(update(objectOf(updated), with(manifest, "2")), Result.Unchanged);

    assertThat(Ownership.isOurs(created)).isTrue();
    assertThat(updated.getRecovered()).isFalse();
    assertThat(fleet.live(manifest)).contains((ObjectNode) objectOf(updated));
    soon()
        .until(
            () ->
                fleet
                        .meters
                        .counter(
                            "fleetstream.applier.outcomes",
                            "action",
                            "Apply",
                            "result",
                            "Unchanged")
                        .count()
                    > 0);
  }

  @Test
  void aRedeliveredCommandFindsItsResultInPlace() {
    ObjectNode manifest = configMap("1");
    Command create = creation(manifest);
    Outcome created = fleet.run(create, Result.Created);
    Outcome createdAgain = fleet.run(create, Result.Created);
    Command update = update(objectOf(created), with(manifest, "2"));
    Outcome updated = fleet.run(update, Result.Configured);
    Outcome updatedAgain = fleet.run(update, Result.Configured);

    assertThat(List.of(created, createdAgain, updated, updatedAgain))
        .extracting(Outcome::getRecovered)
        .containsExactly(false, true, false, true);
    assertThat(createdAgain.getObject()).isEqualTo(created.getObject());
    assertThat(updatedAgain.getObject()).isEqualTo(updated.getObject());
  }

  @Test
  void defaultedAllocatedAndRespeltValuesDoNotHideThatACreateIsInPlace() {
    ObjectNode service =
        fresh("Service", "{'spec': {'type': 'NodePort', 'ports': [{'port': 80}]}}");
    ObjectNode deployment =
        Fleet.manifest(
            "apps/v1",
            "Deployment",
            "respelt",
            """
            {'spec': {'selector': {'matchLabels': {'a': 'b'}}, 'template': {
              'metadata': {'labels': {'a': 'b'}},
              'spec': {'containers': [{'name': 'c', 'image': 'c', 'resources': {'limits': {'cpu': 0.5}}}]}}}}
            """);

    for (ObjectNode manifest : List.of(service, deployment)) {
      fleet.created(manifest);
      assertThat(fleet.run(creation(manifest), Result.Created).getRecovered()).isTrue();
    }
  }

  @Test
  void aStaleCommandDoesNotUndoANewerOne() {
    ObjectNode manifest = configMap("1");
    Command stale = update(fleet.created(manifest), with(manifest, "2"));
    JsonNode second = objectOf(fleet.run(stale, Result.Configured));
    JsonNode third = objectOf(fleet.run(update(second, with(manifest, "3")), Result.Configured));

    Outcome late = fleet.run(stale, Result.Superseded);
    fleet.run(creation(manifest), Result.Superseded);

    assertThat(late.getDiff()).containsExactly(new FieldChange("/data/a", "\"3\"", "\"2\""));
    assertThat(objectOf(late)).isEqualTo(third).isEqualTo(fleet.live(manifest).orElseThrow());
  }

  @Test
  void aCreateLeavesAForeignObjectAloneEvenIfItIsEqual() {
    ObjectNode manifest = configMap("1");
    JsonNode theirs = fleet.someoneApplies(manifest);

    Outcome outcome = fleet.run(creation(manifest), Result.Superseded);

    assertThat(outcome.getDiff()).isEmpty();
    assertThat(objectOf(outcome)).isEqualTo(theirs).isEqualTo(fleet.live(manifest).orElseThrow());
  }

  @Test
  void anUpdateNeitherRevivesADeletedObjectNorTouchesARecreatedOne() {
    ObjectNode manifest = configMap("1");
    Command update = update(fleet.created(manifest), with(manifest, "2"));
    fleet.someoneDeletes(manifest);

    assertThat(fleet.run(update, Result.Superseded).getObject()).isNull();
    assertThat(fleet.live(manifest)).isEmpty();

    JsonNode recreated = fleet.created(manifest);
    assertThat(objectOf(fleet.run(update, Result.Superseded))).isEqualTo(recreated);
    update.setResourceVersion(Json.text(recreated, "/metadata/resourceVersion"));
    assertThat(objectOf(fleet.run(update, Result.Superseded))).isEqualTo(recreated);
  }

  @Test
  void aTerminatingObjectIsNeitherUpdatedNorTakenForTheOneToCreate() {
    ObjectNode manifest =
        with(fresh("ConfigMap", "{'metadata': {'finalizers': ['example.com/hold']}}"), "1");
    JsonNode known = fleet.created(manifest);
    fleet.someoneDeletes(manifest);

    fleet.run(update(known, with(manifest, "2")), Result.Superseded);
    fleet.run(creation(manifest), Result.Superseded);
  }

  @Test
  void anEditOfOurFieldSupersedesAndTheNextCommandForcesItBack() {
    ObjectNode manifest = configMap("1");
    JsonNode known = fleet.created(manifest);
    fleet.someoneApplies(with(manifest, "edited"));

    JsonNode edited = objectOf(fleet.run(update(known, manifest), Result.Superseded));
    JsonNode healed = objectOf(fleet.run(update(edited, manifest), Result.Configured));

    assertThat(Json.text(healed, "/data/a")).isEqualTo("1");
  }

  @Test
  void fieldsThatOthersAddedMeanwhileNeitherStopAnUpdateNorShowInItsDiff() {
    ObjectNode manifest = configMap("1");
    JsonNode known = fleet.created(manifest);
    fleet.someonePatches(manifest, "[{'op': 'add', 'path': '/data/theirs', 'value': 'x'}]");

    Outcome outcome = fleet.run(update(known, with(manifest, "2")), Result.Configured);

    assertThat(outcome.getDiff()).containsExactly(new FieldChange("/data/a", "\"1\"", "\"2\""));
    assertThat(Json.text(objectOf(outcome), "/data/theirs")).isEqualTo("x");
  }

  @Test
  void statusChurnDoesNotStarveAnUpdate() {
    ObjectNode quota = fresh("ResourceQuota", "{'spec': {'hard': {'pods': '1'}}}");
    JsonNode known = fleet.created(quota);
    quota.withObject("/spec/hard").put("pods", "2");
    // Five writes in all: however they interleave with the tries, the last try finds none.
    churn(quota, 0);
    CompletableFuture<Void> churning =
        CompletableFuture.runAsync(() -> IntStream.rangeClosed(1, 4).forEach(i -> churn(quota, i)));

    Outcome outcome = fleet.run(update(known, quota), Result.Configured);
    churning.join();

    assertThat(outcome.getDiff())
        .containsExactly(new FieldChange("/spec/hard/pods", "\"1\"", "\"2\""));
  }

  @Test
  void aManifestExportedFromAnotherClusterIsCreated() {
    fleet.created(
        fresh("ConfigMap", "{'metadata': {'uid': 'elsewhere', 'resourceVersion': '77'}}"));
  }

  @Test
  void aSecretIsOpenedForTheServerAndMaskedInObjectsAndDiffs() {
    ObjectNode clear = fresh("Secret", "{'stringData': {'a': 'canary-one'}}");
    ObjectNode first = fleet.sealing.seal(clear, false);
    clear.withObjectProperty("stringData").put("a", "canary-two");
    ObjectNode second = fleet.sealing.seal(clear, false);

    Outcome created = fleet.run(creation(first), Result.Created);
    assertThat(Json.text(fleet.live(clear).orElseThrow(), "/data/a"))
        .isEqualTo(base64("canary-one"));
    Outcome recovered = fleet.run(creation(first), Result.Created);
    Outcome inspected = fleet.run(inspect(second), Result.Unchanged);
    fleet.someonePatches(clear, "[{'op': 'add', 'path': '/metadata/labels', 'value': {'x': 'y'}}]");
    Outcome updated = fleet.run(update(objectOf(created), second), Result.Configured);
    Outcome superseded = fleet.run(creation(first), Result.Superseded);
    Outcome patched =
        fleet.run(
            patch(clear, "[{'op': 'add', 'path': '/metadata/finalizers', 'value': ['a.b/c']}]"),
            Result.Configured);
    Outcome deleted = fleet.run(command(Action.Delete, clear), Result.Deleted);

    assertThat(updated.getDiff()).extracting(FieldChange::getPath).containsExactly("/data/a");
    assertThat(List.of(created, recovered, inspected, updated, superseded, patched, deleted))
        .allSatisfy(
            o ->
                assertThat(o.toString())
                    .contains("digest:")
                    .doesNotContain("canary", base64("canary")));
  }

  @Test
  void aRedeliveryFinishesATakeoverThatWasCutOff() {
    ObjectNode manifest = configMap("1");
    ObjectNode theirs = manifest.deepCopy();
    theirs.withObjectProperty("data").put("old", "x");
    Command adoption = update(fleet.someoneApplies(theirs), manifest);
    fleet.run(adoption, Result.Configured);

    adoption.setPredecessors(List.of("someone"));
    JsonNode taken = objectOf(fleet.run(adoption, Result.Configured));

    assertThat(taken.path("data").propertyNames()).containsExactly("a");
    assertThat(taken.at("/metadata/managedFields").findValuesAsString("manager"))
        .containsExactly("fleetstream");
  }

  @Test
  void anApplyWhoseTakeoverIsRefusedStillTellsWhatItWrote() {
    fleet.cluster.apply(
        """
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: keeps-old}
        spec:
          matchConstraints:
            objectSelector: {matchLabels: {keeps: old}}
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE, UPDATE], resources: [configmaps]}]
          validations: [{expression: "'old' in object.data"}]
        ---
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: keeps-old}
        spec: {policyName: keeps-old, validationActions: [Deny]}
        """);
    String labelled = "{'metadata': {'labels': {'keeps': 'old'}}}";
    Outcome refused =
        soon()
            .until(
                () -> fleet.topics.run(creation(with(fresh("ConfigMap", labelled), "1"))),
                outcome -> outcome.getResult() == Result.Failed);
    ObjectNode manifest = with(fresh("ConfigMap", labelled), "2");
    ObjectNode theirs = with(manifest, "1");
    theirs.withObjectProperty("data").put("old", "x");
    Command adoption = update(fleet.someoneApplies(theirs), manifest);
    adoption.setPredecessors(List.of("someone"));

    Outcome failed = fleet.run(adoption, Result.Failed);

    assertThat(refused.getWrites()).isZero();
    assertThat(failed.getWrites()).isEqualTo(1);
    assertThat(failed.getUncertain()).isFalse();
    assertThat(Json.parse(failed.getWritten())).isEqualTo(fleet.live(manifest).orElseThrow());
    assertThat(Json.text(Json.parse(failed.getWritten()), "/data/a")).isEqualTo("2");
  }

  @Test
  void aWriteNeedsTheRightsOfEveryAccountThatHasAPartInIt() {
    ObjectNode manifest = configMap("1");
    Command command = creation(manifest);
    command.setOtherAccounts(List.of("system:serviceaccount:default:nobody"));

    assertThat(fleet.run(command, Result.Failed).getFailure().getMessage())
        .contains("default:nobody", "spec.serviceAccount");
    assertThat(fleet.live(manifest)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          v1 | Service | {'spec': {'type': 'ClusterIP', 'ports': [{'port': 80}]}} | {'spec': {'type': 'LoadBalancer', 'loadBalancerSourceRanges': ['10.0.0.0/8'], 'selector': {'added': 'x'}}} | loadBalancer
          v1 | Service | {'spec': {'ports': [{'port': 80}]}} | {'spec': {'ports': [{'name': 'a', 'port': 82}, {'name': 'b', 'port': 83}], 'selector': {'added': 'x'}}} | :82
          v1 | ConfigMap | {'data': {'k': 'v'}} | {'data': {'k': null, 'added': 'x'}, 'binaryData': {'k': 'dg=='}} | binaryData
          policy/v1 | PodDisruptionBudget | {'spec': {'minAvailable': 1}} | {'spec': {'minAvailable': null, 'maxUnavailable': 1, 'selector': {'matchLabels': {'added': 'x'}}}} | maxUnavailable
          """)
  void anEditThatCannotBeMergedIsUndoneInPlaceAndHarmlessAdditionsStay(
      String apiVersion, String kind, String content, String edit, String gone) {
    ObjectNode manifest = Fleet.manifest(apiVersion, kind, "o" + UUID.randomUUID(), content);
    fleet.created(manifest);
    fleet.cluster.kubectl(
        "patch", kind, Json.text(manifest, "/metadata/name"), "--type=merge", "-p", json(edit));
    JsonNode edited = fleet.live(manifest).orElseThrow();

    Outcome healed = fleet.run(update(edited, manifest), Result.Configured);

    assertThat(SemanticEquality.holds(objectOf(healed), manifest)).isTrue();
    assertThat(Json.write(((ObjectNode) objectOf(healed)).without(List.of("metadata", "status"))))
        .contains("added")
        .doesNotContain(gone);
    assertThat(healed.getDiff()).isNotEmpty();
    assertThat(healed.getWrites())
        .isGreaterThan(1)
        .isEqualTo(
            fleet.cluster.writesBy("fleetstream").stream()
                .filter(write -> write.name().equals(Json.text(manifest, "/metadata/name")))
                .filter(write -> write.code() == 200 && !write.dryRun())
                .toList()
                .size());
  }

  @Test
  void anAddressThatMayBeTakenIsNoReasonToRecreateAService() {
    JsonNode other =
        fleet.created(fresh("Service", "{'spec': {'type': 'NodePort', 'ports': [{'port': 80}]}}"));
    ObjectNode manifest =
        fresh("Service", "{'spec': {'type': 'NodePort', 'ports': [{'port': 80}]}}");
    JsonNode live = fleet.created(manifest);
    ObjectNode port = manifest.deepCopy();
    port.withObject("/spec/ports/0").set("nodePort", other.at("/spec/ports/0/nodePort"));
    ObjectNode address = manifest.deepCopy();
    address.withObject("/spec").set("clusterIP", other.at("/spec/clusterIP"));

    for (ObjectNode taken : List.of(port, address)) {
      assertThat(fleet.run(update(live, taken), Result.Failed).getFailure().getImmutable())
          .isFalse();
    }
    assertThat(fleet.live(manifest)).contains((ObjectNode) live);
  }

  private static void churn(ObjectNode quota, int used) {
    String step =
        "[{'op': 'add', 'path': '/status', 'value': {'used': {'pods': '%d'}}}]".formatted(used);
    Futures.await(
        fleet.someone.patch(Fleet.path(quota).subresource("status"), Json.parse(json(step))));
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
