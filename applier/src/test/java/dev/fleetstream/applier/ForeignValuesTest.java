package dev.fleetstream.applier;

import static dev.fleetstream.applier.Fleet.command;
import static dev.fleetstream.applier.Fleet.configMap;
import static dev.fleetstream.applier.Fleet.creation;
import static dev.fleetstream.applier.Fleet.delete;
import static dev.fleetstream.applier.Fleet.fresh;
import static dev.fleetstream.applier.Fleet.inspect;
import static dev.fleetstream.applier.Fleet.json;
import static dev.fleetstream.applier.Fleet.manifest;
import static dev.fleetstream.applier.Fleet.objectOf;
import static dev.fleetstream.applier.Fleet.update;
import static dev.fleetstream.applier.Topics.soon;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.objects.SecretTokens;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** No delete, takeover, repair or migration loses what someone else has written. */
class ForeignValuesTest {
  private static final String DEFINITION =
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: %1$ss.example.com}
      spec:
        group: example.com
        scope: Namespaced
        names: {kind: %2$s, plural: %1$ss}
        versions: [%3$s]
      """;
  private static final String VERSION =
      "{name: %s, served: true, storage: %s, schema: {openAPIV3Schema: {type: object, properties: {spec: {type: object, properties: {size: {type: integer}, colour: {type: string}, %s}}}}}}";

  @AutoClose private static final Fleet fleet = new Fleet();

  @ParameterizedTest
  @CsvSource({
    "Delete, fingerprint, fleetstream.dev/prune=false",
    "Delete, fingerprint, helm.sh/resource-policy=keep",
    "Delete, version, fleetstream.dev/prune=false",
    "Delete, uid, fleetstream.dev/prune=no",
    "Delete, nothing, fleetstream.dev/prune=false",
    "Evict, uid, fleetstream.dev/prune=false"
  })
  void aDeleteSparesWhatWasAnnotatedAfterItWasCommanded(
      Action action, String known, String annotation) {
    JsonNode pod =
        fleet.created(fresh("Pod", "{'spec': {'containers': [{'name': 'a', 'image': 'a'}]}}"));
    Command delete = known.equals("nothing") ? command(action, pod) : delete(pod);
    delete.getHeader().setAction(action);
    delete.setFingerprint(known.equals("fingerprint") ? delete.getFingerprint() : null);
    delete.setResourceVersion(known.equals("uid") ? null : delete.getResourceVersion());
    String name = Json.text(pod, "/metadata/name");
    fleet.cluster.kubectl("annotate", "pod", name, annotation);

    Outcome spared = fleet.run(delete, Result.Superseded);

    assertThat(spared.getWrites()).isZero();
    assertThat(fleet.live(pod)).contains((ObjectNode) objectOf(spared));
    fleet.someonePatches(pod, "[{'op': 'remove', 'path': '/metadata/annotations'}]");
    fleet.run(delete, Result.Deleted);
  }

  @Test
  void aDeleteGetsPastABusyStatusWithEveryRequestFenced() {
    JsonNode quota = fleet.created(fresh("ResourceQuota", "{'spec': {'hard': {'pods': '9999'}}}"));
    AtomicBoolean busy = new AtomicBoolean(true);
    CompletableFuture<Void> churn =
        CompletableFuture.runAsync(
            () -> {
              for (int i = 0; busy.get() && fleet.live(quota).isPresent(); i++) {
                String step =
                    "[{'op': 'add', 'path': '/status', 'value': {'used': {'pods': '%d'}}}]";
                fleet
                    .someone
                    .patch(
                        Fleet.path(quota).subresource("status"),
                        Json.parse(json(step.formatted(i))))
                    .exceptionally(gone -> Json.object())
                    .join();
              }
            });
    soon().until(() -> fleet.live(quota).orElseThrow().path("status").has("used"));

    // The topology sends a superseded command again at once.
    soon().until(() -> fleet.topics.run(delete(quota)).getResult() == Result.Deleted);

    busy.set(false);
    churn.join();
    assertThat(fleet.live(quota)).isEmpty();
  }

  @ParameterizedTest
  @CsvSource({"someone", "before-first-apply"})
  void aPredecessorKeepsItsHoldOnSparedFieldsAndOnNoOthers(String predecessor) {
    ObjectNode manifest = configMap("1");
    ObjectNode theirs = manifest.deepCopy();
    theirs.withObjectProperty("data").put("spared", "x").put("old", "y");
    JsonNode live = fleet.someoneApplies(theirs);
    if (!predecessor.equals("someone")) {
      live =
          fleet.someonePatches(
              live, "[{'op': 'replace', 'path': '/metadata/managedFields', 'value': [{}]}]");
    }
    Command adoption = sparing(update(live, manifest), predecessor, "/data/spared");

    assertThat(
            fleet
                .run(sparing(inspect(manifest), predecessor, "/*/spared"), Result.Unchanged)
                .getDiff())
        .map(FieldChange::getPath)
        .containsExactly("/data/old");
    JsonNode taken = objectOf(fleet.run(adoption, Result.Configured));

    assertThat(taken.path("data").propertyNames()).containsExactlyInAnyOrder("a", "spared");
    assertThat(taken.at("/metadata/managedFields"))
        .filteredOn(entry -> Json.text(entry, "/manager").equals(predecessor))
        .singleElement()
        .satisfies(
            entry -> assertThat(entry.toString()).contains("f:spared").doesNotContain("f:a"));
    assertThat(fleet.run(adoption, Result.Configured).getRecovered()).isTrue();
    assertThat(fleet.live(manifest)).contains((ObjectNode) taken);
  }

  @Test
  void aRepairThatWouldEraseASparedValueIsNotMade() {
    ObjectNode manifest = manifest("policy/v1", "PodDisruptionBudget", "spared", "{'spec': {}}");
    fleet.created(manifest);
    JsonNode live =
        fleet.someonePatches(
            manifest, "[{'op': 'add', 'path': '/spec/maxUnavailable', 'value': 1}]");
    manifest.withObjectProperty("spec").put("minAvailable", 1);

    Outcome refused =
        fleet.run(sparing(update(live, manifest), "none", "/spec/maxUnavailable"), Result.Failed);

    assertThat(refused.getFailure().getImmutable()).isFalse();
    assertThat(fleet.live(manifest)).contains((ObjectNode) live);
  }

  @Test
  void anEmptyValueIsKnownThoughSealed() {
    JsonNode sealed =
        fleet.sealing.seal(fresh("Secret", "{'stringData': {'empty': '', 'short': 'x'}}"), false);

    assertThat(SecretTokens.isEmpty(sealed.at("/stringData/empty"))).isTrue();
    assertThat(SecretTokens.isEmpty(sealed.at("/stringData/short"))).isFalse();
  }

  @Test
  void aTokenWaitsForItsAccount() {
    Command token =
        creation(
            fresh(
                "Secret",
                "{'type': 'kubernetes.io/service-account-token', 'metadata': {'annotations': {'kubernetes.io/service-account.name': 'late'}}}"));

    Failure failure = fleet.run(token, Result.Failed).getFailure();

    assertThat(failure.getKind()).isEqualTo(FailureKind.Transient);
    assertThat(failure.getMessage()).contains("ServiceAccount late");
    fleet.someoneApplies(manifest("v1", "ServiceAccount", "late", "{}"));
    fleet.run(token, Result.Created);
  }

  @ParameterizedTest
  @CsvSource({"Hatch, false", "Latch, true"})
  void anObjectWithStaleVersionsIsPreviewedAdoptedAndFenced(String kind, boolean dropped) {
    String plural = kind.toLowerCase(Locale.ROOT);
    String stable =
        VERSION.formatted("v1", true, dropped ? "" : "policy: {type: string, default: deny}");
    fleet.cluster.apply(
        DEFINITION.formatted(plural, kind, VERSION.formatted("v1beta1", false, "") + "," + stable));
    ObjectNode old =
        manifest("example.com/v1beta1", kind, "a", "{'spec': {'size': 1, 'colour': 'red'}}");
    soon().ignoreExceptions().until(() -> fleet.someoneApplies(old) != null);
    ObjectNode manifest = manifest("example.com/v1", kind, "a", "{'spec': {'size': 2}}");
    if (dropped) {
      fleet.someonePatches(
          manifest, "[{'op': 'add', 'path': '/metadata/labels', 'value': {'a': 'b'}}]");
      fleet.someonePatches(old, "[{'op': 'add', 'path': '/metadata/labels/c', 'value': 'd'}]");
      fleet.cluster.apply(DEFINITION.formatted(plural, kind, stable));
      soon().until(() -> fleet.live(old).isEmpty());
    }
    JsonNode live = fleet.live(manifest).orElseThrow();

    assertThat(fleet.run(inspect(manifest), Result.Unchanged).getDiff())
        .map(FieldChange::getPath)
        .containsExactly("/spec/size");
    fleet.run(creation(manifest), Result.Superseded);
    Command late = update(live, manifest);
    late.setResourceVersion("2");
    late.setFingerprint(null);
    fleet.run(late, Result.Superseded);
    assertThat(fleet.live(manifest)).contains((ObjectNode) live);

    Outcome first = fleet.run(update(live, manifest), Result.Configured);
    manifest.withObjectProperty("spec").put("size", 3);
    Outcome second = fleet.run(update(objectOf(first), manifest), Result.Configured);

    assertThat(first.getUncertain() || second.getUncertain()).isFalse();
    assertThat(first.getWrites() + second.getWrites()).isEqualTo(3);
    JsonNode entries = objectOf(second).at("/metadata/managedFields");
    assertThat(entries.findValuesAsString("apiVersion")).containsOnly("example.com/v1");
    assertThat(entries.toString())
        .contains(dropped ? List.of("f:colour", "\"f:a\"", "\"f:c\"") : List.of("f:colour"));
  }

  private static Command sparing(Command command, String predecessor, String path) {
    command.setPredecessors(List.of(predecessor));
    command.setSpared(List.of(path));
    return command;
  }
}
