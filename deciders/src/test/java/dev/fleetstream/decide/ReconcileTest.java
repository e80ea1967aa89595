package dev.fleetstream.decide;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Claim;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.decide.core.Engine;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.reconcile.Reconcile;
import dev.fleetstream.decide.store.MemoryStore;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ArrayNode;

class ReconcileTest {
  private static final String A = "ConfigMap default/a";
  private static final Duration GRACE = Duration.ofSeconds(6);

  private final Simulation fleet = new Simulation(2);
  private final ModelCluster east = fleet.cluster("east", "{}");

  private static String map(String name, String value) {
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default}, data: {k: '%s'}}"
        .formatted(name, value);
  }

  private void install(String plugin, String... objects) {
    fleet.plugin(plugin, "resources: [" + String.join(", ", objects) + "]");
    fleet.settle();
  }

  private String value(String object) {
    return Json.text(east.objects.get(object), "/data/k");
  }

  @Test
  void objectsAreCreatedInOrderAndDeletedInReverseExceptTheNamespace() {
    fleet.plugin(
        "p",
        """
        namespace: apps
        resources:
          - {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingWebhookConfiguration, metadata: {name: w}}
          - {apiVersion: apps/v1, kind: Deployment, metadata: {name: d}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: c}}
        """);
    fleet.settle();
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(GRACE);

    assertThat(east.writes)
        .containsExactly(
            "Created Namespace apps",
            "Created ConfigMap apps/c",
            "Created Deployment apps/d",
            "Created ValidatingWebhookConfiguration w",
            "Deleted ValidatingWebhookConfiguration w",
            "Deleted Deployment apps/d",
            "Deleted ConfigMap apps/c");
  }

  @Test
  void anEditIsHealedInOneWriteWhoseAuditRecordHasTheDiffAndTheEditor() {
    install("p", map("a", "1"));
    east.edit(
        A,
        object -> {
          object.withObjectProperty("data").put("k", "edited");
          ((ArrayNode) object.at("/metadata/managedFields"))
              .addObject()
              .put("manager", "kubectl-edit")
              .put("operation", "Update");
        });
    fleet.settle();

    assertThat(east.writes).containsExactly("Created " + A, "Configured " + A);
    List<AuditRecord> audit = fleet.all(AuditRecord.class);
    assertThat(audit.get(1).getDiff())
        .containsExactly(new FieldChange("/data/k", "\"edited\"", "\"1\""));
    assertThat(audit.get(1).getChangedBy()).isEqualTo("kubectl-edit");
    assertThat(audit.get(1).getPrevHash()).isEqualTo(audit.get(0).getHash()).hasSize(64);
  }

  @Test
  void statusChurnAndOthersFieldsAreFilteredByName() {
    install("p", map("a", "1"));
    east.edit(A, object -> object.putObject("status").put("seen", 1));
    east.edit(A, object -> object.withObject("/metadata/labels").put("team", "x"));
    fleet.settle();

    assertThat(east.writes).containsExactly("Created " + A);
    assertThat(fleet.notes(Finding.Filtered))
        .anyMatch(note -> note.contains("OwnWrite"))
        .anyMatch(
            note -> note.startsWith("only its status changed") && note.contains("OwnedFields"))
        .anyMatch(note -> note.startsWith("only fields that others own changed"));
  }

  @Test
  void aDroppedObjectThatLostItsLabelWhileNobodyWatchedIsStillPruned() {
    install("p", map("a", "1"), map("b", "1"));
    install("p", map("b", "1"));
    east.edit(A, object -> object.withObjectProperty("metadata").remove("labels"));
    east.watch.clear();
    east.list();
    fleet.pass(GRACE);

    assertThat(east.objects).containsOnlyKeys("ConfigMap default/b");
  }

  @Test
  void aListFindsADeletionThatTheWatchMissed() {
    install("p", map("a", "1"));
    east.delete(A);
    east.watch.clear();
    east.list();
    fleet.settle();

    assertThat(east.writes).containsExactly("Created " + A, "Created " + A);
  }

  @Test
  void aReplacedWatcherIsIgnored() {
    install("p", map("a", "1"));
    fleet.inject("east", ClusterEvent.newBuilder().setClaim(new Claim("new")).build());
    fleet.inject(
        "east",
        ClusterEvent.newBuilder()
            .setEpoch(0L)
            .setListed(new Listed("old", "v1", "ConfigMap", "999", null))
            .build());
    fleet.settle();

    assertThat(fleet.all(AuditRecord.class)).hasSize(1);
    assertThat(fleet.notes(Finding.Stale)).contains("from a watcher that has been replaced");
  }

  @Test
  void aBrokenTemplateKeepsEveryObjectAndDisturbsNoOtherPlugin() {
    install("p", map("a", "1"), map("b", "1"));
    install("p", map("a", "${{ params.missing }}"));
    install("q", map("c", "1"));
    fleet.pass(GRACE);

    assertThat(fleet.state("east", "p"))
        .startsWith(
            "Failed: ConfigMap default/a in spec.resources: data.k: cannot evaluate `params.missing`");
    assertThat(fleet.state("east", "q")).isEqualTo("Healthy: 1 object");
    assertThat(east.objects).hasSize(3);
    east.delete(A);
    fleet.settle();
    assertThat(value(A)).isEqualTo("1");
  }

  @Test
  void aFailureBacksOffWhileOtherObjectsGoAheadAndPruningWaits() {
    install("p", map("old", "1"));
    east.refusal =
        command ->
            command.getHeader().getObject().getName().equals("a")
                ? new Failure(FailureKind.Transient, 403, "forbidden", false)
                : null;
    install("p", map("a", "1"), "{apiVersion: apps/v1, kind: Deployment, metadata: {name: d}}");
    fleet.pass(Duration.ofSeconds(70));

    List<Instant> attempts =
        fleet.all(AuditRecord.class).stream()
            .filter(record -> record.getOutcome() == Result.Failed)
            .map(AuditRecord::getTime)
            .toList();
    assertThat(attempts)
        .map(time -> Duration.between(attempts.get(0), time).toSeconds())
        .containsExactly(0L, 1L, 3L, 7L, 15L, 31L, 61L);
    assertThat(fleet.state("east", "p"))
        .isEqualTo(
            "Failed: cannot apply ConfigMap default/a: forbidden. Retrying in 30s. (until then, 1 old object will not be pruned)");
    assertThat(east.objects).containsOnlyKeys("ConfigMap default/old", "Deployment default/d");

    east.refusal = command -> null;
    fleet.pass(Duration.ofSeconds(30));
    assertThat(east.objects).containsOnlyKeys(A, "Deployment default/d");
  }

  @Test
  void anUnreachableClusterGetsNoCommandsAndEndsAtTheLastValue() {
    install("p", map("a", "1"));
    east.loseContact();
    fleet.settle();
    install("p", map("a", "2"));
    install("p", map("a", "3"));
    assertThat(fleet.state("east", "p")).isEqualTo("Unreachable: connection refused");
    assertThat(fleet.all(AuditRecord.class)).hasSize(1);

    east.discover();
    fleet.settle();
    assertThat(east.writes).containsExactly("Created " + A, "Configured " + A);
    assertThat(value(A)).isEqualTo("3");
  }

  @Test
  void aClusterThatOnlyTheApplierCannotReachIsProbedWithOneCommand() {
    east.refusal = command -> new Failure(FailureKind.Unreachable, 0, "timed out", false);
    install("p", IntStream.range(0, 300).mapToObj(i -> map("m" + i, "1")).toArray(String[]::new));
    fleet.pass(Duration.ofSeconds(10));

    assertThat(fleet.state("east", "p")).isEqualTo("Unreachable: timed out");
    assertThat(fleet.all(AuditRecord.class)).hasSize(48 + 3);
    east.refusal = command -> null;
    fleet.pass(Duration.ofSeconds(10));
    assertThat(fleet.state("east", "p")).isEqualTo("Healthy: 300 objects");
  }

  @Test
  void anObjectWaitsForItsApiUnlessItIsOptional() {
    String widget =
        "{apiVersion: example.com/v1, kind: Widget, metadata: {name: %s, annotations: {fleetstream.dev/optional: '%s'}}}";
    install("p", widget.formatted("needed", false));
    install("q", widget.formatted("optional", true));
    assertThat(fleet.state("east", "p"))
        .isEqualTo("Waiting: waiting for the cluster to serve example.com/v1/Widget");
    assertThat(fleet.state("east", "q")).startsWith("Healthy");

    east.apis.add(new ApiResource("example.com/v1", "Widget", "widgets", true, false));
    east.discover();
    fleet.settle();
    assertThat(east.objects).containsOnlyKeys("Widget default/needed", "Widget default/optional");
  }

  @Test
  void aNewApiVersionIsTheSameObject() {
    east.apis.add(new ApiResource("example.com/v1", "Widget", "widgets", true, false));
    east.apis.add(new ApiResource("example.com/v2", "Widget", "widgets", true, false));
    install("p", "{apiVersion: example.com/v1, kind: Widget, metadata: {name: w}}");
    install("p", "{apiVersion: example.com/v2, kind: Widget, metadata: {name: w}}");
    fleet.pass(GRACE);

    assertThat(east.writes)
        .containsExactly("Created Widget default/w", "Configured Widget default/w");
    List<WatchPlan> plans = fleet.all(WatchPlan.class);
    assertThat(plans.get(plans.size() - 1).getScopes())
        .extracting(WatchScope::getApiVersion)
        .containsExactly("example.com/v2");
  }

  @Test
  void anObjectThatMovesToAnotherPluginWithinTheGraceIsNotDeleted() {
    install("p", map("a", "1"), map("b", "1"));
    install("p", map("b", "1"));
    install("q", map("a", "2"));
    fleet.pass(GRACE);

    assertThat(east.writes).noneMatch(write -> write.startsWith("Deleted"));
    assertThat(value(A)).isEqualTo("2");
  }

  @Test
  void equalContentIsSharedAndDifferentContentIsAConflictThatTheOlderWins() {
    install("z-older", map("a", "1"));
    install("a-newer", map("a", "1"));
    assertThat(
            east.objects.get(A).at("/metadata/annotations").get(WellKnownKeys.PLUGINS).asString())
        .isEqualTo("a-newer,z-older");

    install("a-newer", map("a", "2"));
    assertThat(value(A)).isEqualTo("1");
    assertThat(fleet.state("east", "a-newer"))
        .startsWith("Failed: the plugins z-older and a-newer want")
        .isEqualTo(fleet.state("east", "z-older"));

    fleet.hub.delete(FleetKind.PLUGIN, "z-older");
    fleet.pass(GRACE);
    assertThat(value(A)).isEqualTo("2");
    assertThat(fleet.state("east", "a-newer")).startsWith("Healthy");
  }

  @Test
  void aForeignObjectIsAdoptedOnlyIfEqualAndIsNeverPrunedOtherwise() {
    east.create(map("a", "1"));
    east.create(map("b", "theirs"));
    install("p", map("a", "1"), map("b", "ours"));

    assertThat(east.writes).containsExactly("Configured " + A);
    assertThat(fleet.state("east", "p"))
        .contains(
            "ConfigMap default/b exists already, managed by helm, and differs: /data/k is \"theirs\" and would be \"ours\"");

    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(GRACE);
    assertThat(east.objects).containsOnlyKeys("ConfigMap default/b");
  }

  @ParameterizedTest
  @CsvSource({"Always, 2, Healthy, 1", "Never, 1, Failed, 0"})
  void adoptionCanBeForcedOrForbidden(String adoption, String value, String state, int writes) {
    east.create(map("a", "1"));
    fleet.plugin("p", "{adoption: %s, resources: [%s]}".formatted(adoption, map("a", value)));
    fleet.settle();

    assertThat(fleet.state("east", "p")).startsWith(state);
    assertThat(east.writes).hasSize(writes);
  }

  @Test
  void anExistingNamespaceIsUsedAsItIsAndMadeAgainIfItGoes() {
    east.create("{apiVersion: v1, kind: Namespace, metadata: {name: apps}}");
    fleet.plugin(
        "p",
        "{namespace: apps, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]}");
    fleet.settle();
    assertThat(east.writes).containsExactly("Created ConfigMap apps/a");

    east.refusal =
        command ->
            !east.objects.containsKey("Namespace apps")
                    && command.getResource().equals("configmaps")
                ? new Failure(FailureKind.Transient, 404, "no namespace", false)
                : null;
    east.delete("Namespace apps");
    east.delete("ConfigMap apps/a");
    fleet.pass(GRACE);
    assertThat(east.objects).containsOnlyKeys("Namespace apps", "ConfigMap apps/a");
  }

  @Test
  void anAnnotationOnTheLiveObjectSavesItAndAFinalizerIsReported() {
    install("p", map("a", "1"), map("b", "1"));
    east.edit(
        A, object -> object.withObject("/metadata/annotations").put(WellKnownKeys.PRUNE, "false"));
    east.edit(
        "ConfigMap default/b",
        object -> object.withObject("/metadata").putArray("finalizers").add("example.com/hold"));
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(GRACE);
    assertThat(fleet.state("east", "p"))
        .isEqualTo(
            "Waiting: ConfigMap default/b is being deleted, and waits for the finalizers example.com/hold");

    east.delete("ConfigMap default/b");
    fleet.settle();
    assertThat(fleet.state("east", "p")).isEqualTo("none");
    assertThat(east.objects).containsOnlyKeys(A);
  }

  @Test
  void aCreateDeliveredLateIsAuditedAndPrunedAgainAndARepeatedOutcomeIsDropped() {
    install("p", map("a", "1"));
    Command create =
        fleet.delivered.stream()
            .filter(command -> command.getHeader().getAction() == Action.Apply)
            .findFirst()
            .orElseThrow();
    fleet.repeat(
        fleet.all(ClusterEvent.class).stream()
            .map(ClusterEvent::getOutcome)
            .filter(Objects::nonNull)
            .findFirst()
            .orElseThrow());
    fleet.deliverAgain(create);
    fleet.settle();
    assertThat(fleet.all(AuditRecord.class)).hasSize(1);

    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(GRACE);
    fleet.deliverAgain(create);
    fleet.pass(GRACE);
    assertThat(east.objects).isEmpty();
    assertThat(fleet.all(AuditRecord.class))
        .extracting(AuditRecord::getOutcome)
        .containsExactly(Result.Created, Result.Deleted, Result.Created, Result.Deleted);
  }

  @Test
  void healthFollowsTheStatusAndAJobThatDeletesItselfRunsOnce() {
    install(
        "p",
        "{apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {ttlSecondsAfterFinished: 0}}");
    assertThat(fleet.state("east", "p")).isEqualTo("Applied: Job default/j: it has not completed");

    east.edit(
        "Job default/j",
        object ->
            object.set("status", Yamls.tree("conditions: [{type: Complete, status: 'True'}]")));
    east.delete("Job default/j");
    fleet.pass(GRACE);
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(east.writes).hasSize(1);
  }

  @Test
  void aClusterBuiltAnewUnderTheSameNameGetsEverythingAgain() {
    install("p", map("a", "1"));
    east.objects.clear();
    east.identity = "second";
    east.discover();
    fleet.settle();

    assertThat(value(A)).isEqualTo("1");
  }

  @Test
  void anAnswerFromTheClusterThatWasReplacedDoesNotCountForTheNewOne() {
    fleet.untaken = command -> command.getHeader().getAction() == Action.Apply;
    install("p", map("a", "1"));
    Outcome ofTheOld =
        east.execute(fleet.all(Command.class).stream().filter(fleet.untaken).toList().get(0));
    fleet.untaken = command -> false;
    east.rebuild();
    east.discover();
    fleet.settle();

    fleet.repeat(ofTheOld);
    fleet.settle();

    assertThat(value(A)).isEqualTo("1");
  }

  @Test
  void aRecordThatCannotBeReadBecomesADeadLetter() {
    Input input = new Input("east", new Position("events", 0, 7L), 1);
    List<Output> outputs =
        new Engine<>(new Reconcile()).process(new MemoryStore(), input, "junk".getBytes(UTF_8));

    assertThat(outputs)
        .extracting(Output::topic)
        .containsExactly(Topic.DEAD_LETTERS, Topic.DECISIONS);
    assertThat(((DeadLetter) outputs.get(0).value()).getReason())
        .contains("not in the Confluent wire format");
  }
}
