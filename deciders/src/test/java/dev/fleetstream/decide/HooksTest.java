package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class HooksTest {
  private static final String FOREIGN = "ConfigMap default/theirs";
  private static final Duration GRACE = Duration.ofSeconds(6);

  private final Simulation fleet = new Simulation(3);
  private final ModelCluster east = fleet.cluster("east", "{}");

  private static String map(String name) {
    return "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, labels: {app: a}}, data: {k: original}}"
        .formatted(name);
  }

  private static String onMaps(String body) {
    return "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {app: a}}}, "
        + body
        + "}]";
  }

  private static String childOfMaps(String more) {
    return onMaps(
        more
            + "resources: [{apiVersion: v1, kind: Secret, metadata: {name: '${{ object.metadata.name }}'}, type: '${{ object.data.k }}'}]");
  }

  private void install(String plugin, String spec) {
    fleet.plugin(plugin, spec);
    fleet.settle();
  }

  private void remove(String plugin) {
    fleet.hub.delete(FleetKind.PLUGIN, plugin);
    fleet.pass(GRACE);
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/" + plugin);
  }

  private void edit(String object, String merge) {
    east.edit(object, live -> Merge.patch(live, Yamls.object(merge)));
    fleet.settle();
  }

  private String field(String object, String pointer) {
    return east.objects.containsKey(object)
        ? Json.text(east.objects.get(object), pointer)
        : "absent";
  }

  @ParameterizedTest
  @CsvSource({"a, b, b", "b, a, a"})
  void twoPluginsOverwriteOneValueAndLeaveInEitherOrder(String first, String last, String between) {
    east.create(map("theirs"));
    JsonNode original = ObjectDiff.content(east.objects.get(FOREIGN));
    install("b", onMaps("merge: {data: {k: b}}"));
    install("a", onMaps("merge: {data: {k: a}}"));
    assertThat(field(FOREIGN, "/data/k")).isEqualTo("b");

    remove(first);
    assertThat(field(FOREIGN, "/data/k")).isEqualTo(between);
    remove(last);
    assertThat(ObjectDiff.content(east.objects.get(FOREIGN))).isEqualTo(original);
    assertThat(east.scopes).isEmpty();
  }

  @Test
  void aClusterThatJoinsGetsAHookedObjectInOneWrite() {
    install("owner", "resources: [" + map("ours") + "]");
    install("patcher", onMaps("merge: {data: {more: x}}"));
    ModelCluster west = fleet.cluster("west", "{}");
    fleet.settle();

    assertThat(west.writes).containsExactly("Created ConfigMap default/ours");
    assertThat(west.objects.get("ConfigMap default/ours").get("data"))
        .isEqualTo(Yamls.tree("{k: original, more: x}"));
    assertThat(fleet.state("west", "patcher")).isEqualTo("Healthy: 0 objects, 1 target");
    remove("patcher");
    assertThat(west.objects.get("ConfigMap default/ours").get("data"))
        .isEqualTo(Yamls.tree("{k: original}"));
  }

  @Test
  void aHookThatFailsKeepsItsLastResultAndHarmsNoOwner() {
    east.create(map("theirs"));
    install("owner", "resources: [" + map("ours") + "]");
    install("patcher", onMaps("merge: {data: {more: x}}"));
    install("patcher", onMaps("merge: {data: {more: '${{ object.data.nope }}'}}"));

    assertThat(fleet.state("east", "patcher"))
        .startsWith("Failed: hook h on ConfigMap default/")
        .contains("data.more", "nope");
    assertThat(fleet.state("east", "owner")).startsWith("Healthy");
    assertThat(field(FOREIGN, "/data/more")).isEqualTo("x");
    assertThat(field("ConfigMap default/ours", "/data/more")).isEqualTo("x");
  }

  @Test
  void aTargetThatLeftTheSelectorUnseenIsStillRestored() {
    east.create(map("theirs"));
    install("p", onMaps("merge: {data: {k: hooked}}"));
    east.edit(FOREIGN, live -> live.withObjectProperty("metadata").remove("labels"));
    east.watch.clear();
    east.list();
    fleet.settle();

    assertThat(field(FOREIGN, "/data/k")).isEqualTo("original");
    assertThat(fleet.state("east", "p")).isEqualTo("Healthy: 0 objects, 0 targets");
  }

  @Test
  void losingKafkaTakesNoHookOut() {
    east.create(map("theirs"));
    install("a", "resources: [" + map("ours") + "]\n" + onMaps("merge: {data: {a: x}}"));
    install(
        "z",
        "installStrategy: {type: Selector, clusterSelector: {}, when: 'true'}\n"
            + onMaps("merge: {data: {z: x}}"));
    List<String> writes = List.copyOf(east.writes);
    fleet.loseKafka();
    fleet.settle();

    assertThat(east.writes).isEqualTo(writes);
    assertThat(fleet.installations.values())
        .allMatch(status -> status.getState() == InstallationState.Healthy);
    remove("z");
    assertThat(east.objects.get(FOREIGN).get("data")).isEqualTo(Yamls.tree("{k: original, a: x}"));
  }

  @Test
  void verbsSayWhichOccasionsCount() {
    east.create(map("theirs"));
    install("created", onMaps("verbs: [Create], merge: {data: {created: x}}"));
    install("evaluated", onMaps("verbs: [Evaluate], merge: {data: {evaluated: x}}"));
    install("updated", onMaps("verbs: [Update], merge: {data: {updated: x}}"));
    east.create(map("new"));
    fleet.settle();
    assertThat(east.objects.get(FOREIGN).get("data").propertyNames())
        .containsOnly("k", "evaluated");
    assertThat(east.objects.get("ConfigMap default/new").get("data").propertyNames())
        .containsOnly("k", "created");

    edit(FOREIGN, "{data: {k: edited}}");
    assertThat(east.objects.get(FOREIGN).get("data").propertyNames())
        .containsOnly("k", "evaluated", "updated");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      Generation      | {data: {k: edited}}               | {metadata: {labels: {x: z}}}
      Labels          | {metadata: {labels: {x: z}}}      | {data: {k: edited}}
      Annotations     | {metadata: {annotations: {x: z}}} | {status: {x: z}}
      Status          | {status: {x: z}}                  | {metadata: {annotations: {x: z}}}
      """)
  void aPredicatePassesItsOwnKindOfChangeAndIsNamedWhenItStopsOne(
      String aspect, String passing, String stopped) {
    east.create(map("theirs"));
    install(
        "p",
        onMaps(
            "changes: ["
                + aspect
                + "], merge: {data: {seen: '${{ object.metadata.resourceVersion }}'}}"));

    edit(FOREIGN, stopped);
    assertThat(east.writes).hasSize(1);
    assertThat(fleet.notes(Finding.Filtered))
        .contains("hook h: the predicate " + aspect + " stopped the change");
    edit(FOREIGN, passing);
    assertThat(east.writes).hasSize(2);
  }

  @Test
  void ourOwnWriteIsNoChangeOfTheResourceVersion() {
    east.create(map("theirs"));
    install(
        "p",
        onMaps(
            "changes: [ResourceVersion], merge: {data: {seen: '${{ object.metadata.resourceVersion }}'}}"));
    edit(FOREIGN, "{status: {x: z}}");
    east.list();
    fleet.pass(Duration.ofMinutes(1));

    assertThat(east.writes).hasSize(2);
  }

  @Test
  void childrenFollowTheirParentsLabelsAndItsConditionAndGoWithIt() {
    east.create(map("theirs"));
    install("p", childOfMaps("when: \"object.data.k != 'barren'\", propagate: {labels: ['*']}, "));
    String child = "Secret default/theirs";

    edit(FOREIGN, "{metadata: {labels: {team: db, app.kubernetes.io/instance: argo}}}");
    assertThat(east.objects.get(child).at("/metadata/labels").propertyNames())
        .containsOnly("app", "team", WellKnownKeys.MANAGED);
    edit(FOREIGN, "{data: {k: barren}}");
    fleet.pass(GRACE);
    assertThat(east.objects).doesNotContainKey(child);
    edit(FOREIGN, "{data: {k: again}}");
    assertThat(field(child, "/type")).isEqualTo("again");
    east.delete(FOREIGN);
    fleet.pass(GRACE);
    assertThat(east.objects).isEmpty();
  }

  @Test
  void aParentThatIsMadeAgainPassesAnyPredicateAndKeepsItsChild() {
    east.create(map("theirs"));
    install("p", childOfMaps("changes: [Status], "));
    east.delete(FOREIGN);
    east.create(map("theirs").replace("original", "reborn"));
    east.watch.clear();
    east.list();
    fleet.pass(GRACE);

    assertThat(east.writes)
        .containsExactly("Created Secret default/theirs", "Configured Secret default/theirs");
  }

  @ParameterizedTest
  @CsvSource({"true", "false"})
  void aHealthRuleReachesChildren(boolean fromTheStart) {
    east.create(map("theirs"));
    if (!fromTheStart) {
      install("p", childOfMaps(""));
    }
    install("p", "health: [{target: {kind: Secret}, healthy: 'false'}]\n" + childOfMaps(""));
    fleet.pass(Duration.ofMinutes(11));

    assertThat(fleet.state("east", "p")).startsWith("Applied");
  }

  @Test
  void aSharedChildStaysWhileAnyParentDoes() {
    east.create(map("theirs"));
    east.create(map("other"));
    install("p", onMaps("resources: [{apiVersion: v1, kind: Secret, metadata: {name: shared}}]"));
    east.delete(FOREIGN);
    fleet.pass(GRACE);
    assertThat(east.objects).containsKey("Secret default/shared");

    remove("p");
    assertThat(east.objects).containsOnlyKeys("ConfigMap default/other");
  }

  @Test
  void aSweepOfMoreTargetsThanAStepHoldsReachesAll() {
    IntStream.range(0, 450).forEach(i -> east.create(map("m" + i)));
    install("p", onMaps("merge: {data: {k: one}}"));
    install("p", onMaps("merge: {data: {k: two}}"));

    assertThat(east.objects.values())
        .allMatch(object -> Json.text(object, "/data/k").equals("two"));
    assertThat(east.writes).hasSize(900);
  }

  @Test
  void hooksThatRewriteEachOthersChildrenAreSlowedAndReported() {
    String echo =
        "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap, name: %s}, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: '${{ object.data.k }}x'}}]}]";
    fleet.plugin("a", "adoption: Always\n" + echo.formatted("one", "two"));
    fleet.plugin("b", "adoption: Always\n" + echo.formatted("two", "one"));
    east.create(map("one"));
    fleet.pass(Duration.ofSeconds(5));
    int early = east.writes.size();
    fleet.pass(Duration.ofSeconds(60));

    assertThat(east.writes.size() - early).isBetween(6, 12);
    assertThat(List.of(fleet.state("east", "a"), fleet.state("east", "b")))
        .anyMatch(
            state ->
                state.matches("Drifted: .* in a loop with fleetstream, for the plugin [ab].*"));
  }

  @Test
  void aHookThatAControllerKeepsRevertingDoesNotPassItsWave() {
    ModelCluster canary = fleet.cluster("canary", "{ring: canary}");
    canary.create(map("theirs"));
    east.create(map("theirs"));
    install(
        "p",
        "rollout: {waves: [{name: canary, clusterSelector: {matchLabels: {ring: canary}}, soak: 1m}, {name: rest, clusterSelector: {}}]}\n"
            + onMaps("merge: {data: {k: hooked}}"));
    for (int i = 0; i < 100; i++) {
      // The first ten come fast enough to count as a loop, and each later one follows a write.
      if (canary.value("theirs").equals("hooked")) {
        canary.edit(FOREIGN, map -> map.withObjectProperty("data").put("k", "reverted"));
      }
      fleet.pass(Duration.ofSeconds(2));
    }

    assertThat(fleet.state("canary", "p")).contains("is in a loop");
    assertThat(east.value("theirs")).isEqualTo("original");
  }

  @Test
  void hooksThatBreedEachOthersTargetsAreStopped() {
    String breed =
        "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap}, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: '${{ object.metadata.name }}-%s'}}]}]";
    east.create(map("seed"));
    install("a", breed.formatted("a"));
    install("b", breed.formatted("b"));

    assertThat(east.objects).hasSize(11);
    assertThat(fleet.state("east", "a"))
        .startsWith("Failed")
        .contains("in a loop with the plugin b");
  }

  @Test
  void aPausedPluginNeitherPatchesNorWithdrawsButLetsOthersWork() {
    east.create(map("theirs"));
    install("a", onMaps("merge: {data: {a: one}}"));
    install("a", "paused: true\n" + onMaps("merge: {data: {a: two}}"));
    install("b", onMaps("merge: {data: {b: one}}"));
    assertThat(east.objects.get(FOREIGN).get("data"))
        .isEqualTo(Yamls.tree("{k: original, a: one, b: one}"));
    assertThat(fleet.state("east", "a"))
        .isEqualTo("Paused: the plugin is paused; would change " + FOREIGN);

    fleet.hub.delete(FleetKind.PLUGIN, "a");
    fleet.pass(GRACE);
    assertThat(field(FOREIGN, "/data/a")).isEqualTo("one");
    install("a", onMaps("merge: {data: {a: two}}"));
    assertThat(east.objects.get(FOREIGN).get("data"))
        .isEqualTo(Yamls.tree("{k: original, b: one}"));
  }

  @Test
  void underReportAnEditedContributionIsLeftAndAudited() {
    east.create(map("theirs"));
    install("p", "drift: {mode: Report}\n" + onMaps("merge: {data: {k: hooked}}"));
    edit(FOREIGN, "{data: {k: edited}}");
    assertThat(fleet.state("east", "p")).startsWith("Drifted");
    assertThat(fleet.all(AuditRecord.class))
        .map(AuditRecord::getAction)
        .containsExactly(Action.Patch, Action.DriftDetected);

    install("p", onMaps("merge: {data: {k: hooked}}"));
    assertThat(field(FOREIGN, "/data/k")).isEqualTo("hooked");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
      kind: Secret}, merge: {data: {k: x}}                                        | Failed: hook h on Secret default/s: the values of a Secret
      kind: Secret}, merge: {type: '${{ object.data.k }}'}                        | Failed: hook h on Secret default/s: type: cannot evaluate
      kind: Secret}, merge: {metadata: {name: other}}                             | Failed: hook h on Secret default/s: a hook cannot change /metadata/name
      kind: Secret}, merge: {type: '${{ 1 + }}'}                                  | Failed: hook h: cannot evaluate
      kind: Secret, namespace: '*'}, merge: {type: x}                             | Failed: hook h: target.namespace is "*"
      kind: Pod}, admission: true, merge: {spec: {x: '${{ object.kind }}'}}       | Failed: hook h: with admission: true it may not read `object`
      kind: Pod}, admission: true, merge: {spec: {x: z}}                          | Waiting: waiting for the cluster to serve admissionregistration.k8s.io/v1/MutatingAdmissionPolicy
      kind: Widget}, merge: {spec: {x: z}}                                        | Waiting: waiting for the cluster to serve v1/Widget
      """)
  void aHookThatCannotWorkSaysWhyAndWritesNothing(String hook, String state) {
    east.create(
        "{apiVersion: v1, kind: Secret, metadata: {name: s, namespace: default}, data: {k: digest}}");
    install("p", "hooks: [{name: h, target: {apiVersion: v1, " + hook + "}]");

    assertThat(fleet.state("east", "p")).startsWith(state);
    assertThat(east.writes).isEmpty();
  }

  @Test
  void aChangeThatTheServerRefusesHoldsUpNoOtherPlugins() {
    east.create(map("theirs"));
    east.refusal =
        command ->
            String.valueOf(command.getBody()).contains("poison")
                ? new Failure(FailureKind.Permanent, 422, "invalid", false)
                : null;
    install("a", onMaps("merge: {data: {a: poison}}"));
    install("b", onMaps("merge: {data: {b: fine}}"));
    install("c", onMaps("merge: {data: {c: poison}}"));
    assertThat(east.objects.get(FOREIGN).get("data"))
        .isEqualTo(Yamls.tree("{k: original, b: fine}"));
    assertThat(Stream.of("a", "b", "c"))
        .map(plugin -> fleet.state("east", plugin).split(":", -1)[0])
        .containsExactly("Failed", "Healthy", "Failed");

    install("c", onMaps("merge: {data: {c: fixed}}"));
    remove("b");
    remove("a");
    assertThat(east.objects.get(FOREIGN).get("data"))
        .isEqualTo(Yamls.tree("{k: original, c: fixed}"));
  }

  @Test
  void aRefusedWithdrawalEndsSoonAfterTheTargetHasGone() {
    east.create(map("theirs"));
    install("p", onMaps("merge: {data: {k: hooked}}"));
    east.refusal =
        command ->
            east.objects.isEmpty()
                ? null
                : new Failure(FailureKind.Permanent, 422, "immutable", false);
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.settle();
    assertThat(fleet.state("east", "p")).startsWith("Failed").contains("immutable");

    east.delete(FOREIGN);
    fleet.pass(Duration.ofSeconds(31));
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @ParameterizedTest
  @CsvSource({"false, 700", "false, 2000", "true, 700", "true, 2000"})
  void onceALoopIsSlowedItStaysSoWhileOtherHooksComeAndGo(boolean child, int period) {
    east.create(map("theirs"));
    install("p", child ? childOfMaps("") : onMaps("merge: {data: {k: hooked}}"));
    for (int i = 0; i < 60_000 / period; i++) {
      if (i == 30_000 / period) {
        east.writes.clear();
      }
      String value = "theirs" + i;
      east.edit(FOREIGN, live -> live.withObjectProperty("data").put("k", value));
      fleet.plugin(
          "bystander",
          "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap, name: n%d}, merge: {data: {a: b}}}]"
              .formatted(i));
      // The other writer also edits between the end of a pause and its tick.
      fleet.drift(period);
      fleet.advance(100_000);
      fleet.jump(0);
      fleet.advance(100_000);
    }

    assertThat(east.writes).hasSizeBetween(2, 3);
  }

  @Test
  void aDamagedUndoRecordStopsTheHookAndIsReported() {
    east.create(map("theirs"));
    install("p", onMaps("merge: {data: {k: hooked}}"));
    edit(FOREIGN, "{data: {k: edited}, metadata: {annotations: {fleetstream.dev/hooks: '{oops'}}}");

    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains("fleetstream.dev/hooks cannot be read");
    edit(FOREIGN, "{metadata: {annotations: null}}");
    assertThat(field(FOREIGN, "/data/k")).isEqualTo("hooked");
  }
}
