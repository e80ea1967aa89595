package dev.fleetstream.history;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Note;
import dev.fleetstream.decide.ModelCluster;
import dev.fleetstream.decide.Simulation;
import dev.fleetstream.history.explain.ExplainQuery;
import dev.fleetstream.history.explain.Explanation;
import dev.fleetstream.history.explain.ExplanationStep;
import dev.fleetstream.history.fact.Difference;
import dev.fleetstream.history.fact.IndexedAssignment;
import dev.fleetstream.history.query.NotRecorded;
import dev.fleetstream.schemas.reason.Sentences;
import dev.fleetstream.schemas.resource.FleetKind;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ExplainTest {
  private static final String SETTINGS = "ConfigMap default/settings";
  private static final String RESOURCES =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: settings}, data: {mode: %s}}]\n";
  private static final String PROD =
      "installStrategy: {type: Selector, clusterSelector: {matchLabels: {env: prod}}}\n";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{env: prod}");
  private HistoryFixture history;

  @BeforeEach
  void open(@TempDir Path dir) {
    history = new HistoryFixture(fleet, dir.resolve("index"));
    history.settle();
  }

  @AfterEach
  void close() {
    history.close();
  }

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5})
  void aHealedEditIsTracedFromItsAuthorToTheOutcomeInWhateverOrderEventsCame(
      long seed, @TempDir Path dir) {
    Simulation shuffled = new Simulation(seed);
    try (HistoryFixture other = new HistoryFixture(shuffled, dir.resolve("other"))) {
      ModelCluster cluster =
          shuffled.clusterWith(
              "east", "{env: prod}", "observe: [{apiVersion: v1, kind: ConfigMap}]");
      shuffled.plugin("dns", PROD + RESOURCES.formatted("safe"));
      other.settle();
      HistoryFixture.edit(cluster, SETTINGS, "kubectl-edit", "data: {mode: wild}");
      other.settle();

      Explanation explanation = other.explainObject("east", "cm/settings", null);

      assertThat(explanation.chains().get(0).get(1))
          .extracting(ExplanationStep::reason, ExplanationStep::details)
          .containsExactly("PredicatePassed", List.of("OwnedFields"));
      assertThat(steps(explanation))
          .containsExactly(
              "Change: ConfigMap default/settings was changed by kubectl-edit.",
              "Predicate: The predicate OwnedFields let it through.",
              "Predicate: It needs a write: edited on the cluster.",
              "Join: The plugin dns belongs on east: the selector matches.",
              "Command: Fleetstream sent a command to apply ConfigMap default/settings: edited on the cluster.",
              "Outcome: The cluster changed it.");
      assertThat(explanation.chains().get(0).get(0).diff())
          .containsExactly(new Difference(null, "/data/mode", "\"safe\"", "\"wild\""));
    }
  }

  @Test
  void aNewSpecIsTracedFromTheHubAndAnEarlierTimeGivesTheEarlierStory() {
    fleet.plugin("dns", RESOURCES.formatted("safe"));
    Instant first = history.settle();
    fleet.plugin("dns", RESOURCES.formatted("fast"));
    history.settle();

    Explanation now = history.explainPlugin("east", "dns", null);

    assertThat(steps(now))
        .containsExactly(
            "Change: FleetPlugin dns was changed on the hub by kubectl.",
            "Join: The plugin dns belongs on east: the selector matches.",
            "Render: Revision 2 gives 1 object.",
            "Command: Fleetstream sent a command to apply ConfigMap default/settings: the desired content changed.",
            "Outcome: The cluster changed it.",
            "State: The plugin dns is Healthy: 1 object.");
    assertThat(now.chains().get(0).get(0).diff())
        .contains(new Difference("ConfigMap settings", "/data/mode", "\"safe\"", "\"fast\""));
    assertThat(steps(history.explainObject("east", "configmaps/settings default", first)))
        .contains("Render: Revision 1 gives 1 object.", "Outcome: The cluster created it.");
    assertThat(history.explainPlugin("east", "dns", Instant.EPOCH).summary())
        .contains("knows nothing");
  }

  @Test
  void anObjectThatNoPluginWantsIsExplainedWithTheRemedyUntilThatEnds() {
    fleet.plugin("dns", "deletionPolicy: Orphan\n" + RESOURCES.formatted("safe"));
    history.settle();
    fleet.hub.delete(FleetKind.PLUGIN, "dns");
    fleet.pass(Duration.ofSeconds(15));

    Explanation explanation = history.explainObject("east", "cm/settings", null);
    assertThat(explanation.summary()).isEqualTo(SETTINGS + " exists on east. No plugin wants it.");
    assertThat(explanation.obstacles())
        .singleElement()
        .matches(obstacle -> obstacle.code().equals("Unwanted"))
        .matches(obstacle -> "Unwanted".equals(obstacle.reason()))
        .extracting(Explanation.ObjectObstacle::sentence)
        .asString()
        .contains("`kubectl label configmap settings -n default fleetstream.dev/managed-`");

    fleet.plugin("other", RESOURCES.formatted("safe"));
    history.settle();
    assertThat(history.explainObject("east", "cm/settings", null).obstacles()).isEmpty();
  }

  @Test
  void eachParameterNamesTheLayerThatSetItLast() {
    fleet.cluster("east", "{env: prod}", "[{name: dns, parameters: {limits: {cpu: 3}}}]");
    fleet.plugin(
        "dns",
        RESOURCES.formatted("safe")
            + """
        parameters: {zone: a, replicas: 1, limits: {cpu: 1, memory: 1}}
        overrides:
          - {clusterSelector: {matchLabels: {env: dev}}, parameters: {zone: b}}
          - {clusterSelector: {matchLabels: {env: prod}}, parameters: {replicas: 1, limits: {cpu: 2}}}
        """);
    history.settle();

    assertThat(history.explainPlugin("east", "dns", null).parameters())
        .containsExactly(
            new IndexedAssignment.Parameter("/limits/cpu", "3", "the cluster's spec.plugins"),
            new IndexedAssignment.Parameter("/limits/memory", "1", "the plugin's spec.parameters"),
            new IndexedAssignment.Parameter(
                "/replicas", "1", "the plugin's spec.overrides[1], for env=prod"),
            new IndexedAssignment.Parameter("/zone", "\"a\"", "the plugin's spec.parameters"));
  }

  @Test
  void theSelectorTermThatDidNotMatchIsNamedOnEachOfManyClusters() {
    IntStream.range(0, 150).forEach(i -> fleet.cluster("west-" + i, "{env: dev}"));
    history.settle();
    fleet.plugin("dns", PROD + RESOURCES.formatted("safe"));
    history.settle();
    String term =
        "The plugin dns does not belong on west-99: the cluster's labels do not satisfy env=prod. The cluster has env=dev.";

    assertThat(stops(history.explainPlugin("west-99", "dns", null))).containsExactly(term);
    assertThat(stops(history.explainObject("west-99", "cm/settings", null))).containsExactly(term);
  }

  @Test
  void thePredicateThatFilteredAChangeIsNamed() {
    fleet.plugin("dns", RESOURCES.formatted("safe"));
    history.settle();
    HistoryFixture.edit(east, SETTINGS, "backup-tool", "metadata: {annotations: {saved: today}}");
    history.settle();
    HistoryFixture.edit(east, SETTINGS, "controller", "status: {seen: 1}");
    east.list();
    history.settle();

    assertThat(stops(history.explainObject("east", "cm/settings", null)))
        .containsExactly(
            "Only fields that others own changed, so the predicates Lifecycle, OwnedFields, Health, Metadata, Adoption stopped it.",
            "Only its status changed, so the predicates Lifecycle, OwnedFields, Health, Metadata, Adoption stopped it.");
  }

  @Test
  void aHookSaysWhyItRanOrDidNotAndWhatItCannotSee() {
    fleet.plugin(
        "stamp",
        """
        hooks:
          - name: h
            target: {apiVersion: v1, kind: ConfigMap, namespace: default, selector: {matchLabels: {app: pg}}}
            changes: [Labels]
            merge: {data: {stamp: x}}
        """);
    history.settle();
    east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: default, labels: {app: pg}}}");
    Instant hooked = history.settle();
    HistoryFixture.edit(east, "ConfigMap default/db", "helm", "metadata: {annotations: {a: b}}");
    history.settle();

    assertThat(steps(history.explainObject("east", "cm/db", hooked)))
        .contains(
            "Predicate: The plugin stamp, hook h: its target, verbs and changes let it through.",
            "Outcome: The cluster changed it.");
    assertThat(stops(history.explainObject("east", "cm/db", null)))
        .singleElement()
        .asString()
        .contains("hook h", "Labels");
    assertThatThrownBy(() -> history.explainObject("east", "cm/unlabelled", null))
        .hasMessageContaining(
            "The hook h of the plugin stamp sees each ConfigMap in the namespace default whose labels satisfy app=pg.");
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void reasonsExplainAlikeWhetherTheyWereRecordedOrOnlyTheirSentences(
      boolean sentencesOnly, @TempDir Path dir) {
    fleet.plugin("dns", "maxRemovals: 0\n" + PROD + RESOURCES.formatted("safe"));
    fleet.plugin(
        "stamp",
        "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {app: pg}}}, changes: [Labels], merge: {data: {stamp: x}}}]");
    fleet.cluster("west", "{env: dev}");
    history.settle();
    east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: db, namespace: default, labels: {app: pg}}}");
    history.settle();
    HistoryFixture.edit(east, "ConfigMap default/db", "helm", "metadata: {annotations: {a: b}}");
    HistoryFixture.edit(
        east, SETTINGS, "controller", "status: {conditions: [{type: Ready, status: 'False'}]}");
    history.settle();
    east.list();
    Instant unhealthy = history.settle();
    fleet.cluster("east", "{env: test}");
    Instant held = history.settle();
    fleet.hub.delete(FleetKind.PLUGIN, "stamp");
    history.settle();

    try (HistoryFixture index =
        new HistoryFixture(
            fleet,
            dir.resolve("other"),
            decision -> sentencesOnly ? asInFirstRelease(decision) : decision)) {
      assertThat(stops(index.explainPlugin("west", "dns", null)))
          .singleElement()
          .asString()
          .endsWith("The cluster has env=dev.");
      assertThat(stops(index.explainPlugin("east", "dns", null)))
          .anyMatch(stop -> stop.endsWith("The cluster has env=test."))
          .anyMatch(stop -> stop.startsWith("The plugin dns is Held: the removal is held"));
      assertThat(stops(index.explainObject("east", "cm/settings", unhealthy)))
          .containsExactly(
              "No write was needed: its health changed, and none of the fields that Fleetstream applied.");
      assertThat(steps(index.explainObject("east", "cm/db", held)))
          .contains(
              "Predicate: The plugin stamp, hook h: its target, verbs and changes let it through.",
              "Predicate: The plugin stamp, hook h: the predicate Labels stopped the change.")
          .noneMatch(step -> step.contains("known already"));
      assertThat(index.explainPlugin("east", "stamp", null).summary())
          .isEqualTo("The FleetPlugin stamp has been deleted.");
    }
  }

  @Test
  void anAwaitedApiIsNamedUntilItIsServed() {
    fleet.plugin(
        "tls",
        """
        resources:
          - {apiVersion: example.com/v1, kind: Issuer, metadata: {name: main}}
          - {apiVersion: example.com/v1, kind: Probe, metadata: {name: main, annotations: {fleetstream.dev/optional: "true"}}}
        """);
    Instant waiting = history.settle();
    east.apis.add(new ApiResource("example.com/v1", "Issuer", "issuers", true, false));
    east.discover();
    history.settle();

    assertThat(obstacles(history.explainObject("east", "issuer/main", waiting)))
        .containsExactly(
            "Waiting: Issuer default/main waits for the cluster to serve example.com/v1/Issuer.");
    assertThat(obstacles(history.explainPlugin("east", "tls", null)))
        .containsExactly(
            "Skipped: Probe default/main is optional, and is skipped until the cluster serves example.com/v1/Probe.");
    assertThat(steps(history.explainObject("east", "issuer/main", null)))
        .contains(
            "Change: The cluster reported its version and its APIs.",
            "Outcome: The cluster created it.");
  }

  @Test
  void everyFailingObjectIsListedWithItsBackoffUntilItIsWritten() {
    east.refusal = command -> new Failure(FailureKind.Permanent, 403, "forbidden", false);
    fleet.plugin("dns", configMaps(120));
    Instant failing = history.settle();
    east.refusal = command -> null;
    fleet.pass(Duration.ofMinutes(6));

    assertThat(obstacles(history.explainPlugin("east", "dns", failing)))
        .hasSize(120)
        .contains("Failed: Cannot apply ConfigMap default/m119: forbidden. Retrying in 300s.");
    assertThat(stops(history.explainObject("east", "cm/m7", failing)))
        .contains("The command failed: forbidden.");
    Explanation lastPage =
        history.explain(new ExplainQuery("east", "dns", null, failing, 100, 100));
    assertThat(lastPage.obstacles()).hasSize(20);
    assertThat(lastPage.obstacleCount()).isEqualTo(120);
    assertThat(history.explainPlugin("east", "dns", null).obstacles()).isEmpty();
  }

  @Test
  void aPauseListsEveryWithheldWriteUntilTheClusterLeaves() {
    fleet.plugin("dns", "paused: true\n" + configMaps(12));
    Instant paused = history.settle();
    fleet.hub.delete(FleetKind.CLUSTER, "east");
    history.settle();

    Explanation then = history.explainPlugin("east", "dns", paused);
    assertThat(stops(then)).singleElement().asString().contains("Paused: the plugin is paused");
    assertThat(obstacles(then))
        .hasSize(12)
        .contains("Withheld: Would create ConfigMap default/m11.");
    Explanation now = history.explainPlugin("east", "dns", null);
    assertThat(now.summary()).isEqualTo("The FleetCluster east has been deleted.");
    assertThat(now.obstacles()).isEmpty();
  }

  @Test
  void aHeldRemovalNamesTheApprovalThatItAwaits() {
    fleet.plugin("dns", "maxRemovals: 0\n" + PROD + RESOURCES.formatted("safe"));
    history.settle();
    fleet.cluster("east", "{env: dev}");
    history.settle();

    assertThat(stops(history.explainPlugin("east", "dns", null)))
        .isNotEmpty()
        .allMatch(stop -> stop.contains("fleetstream approve dns --removals"));
    assertThat(steps(history.explainObject("east", "cm/settings", null)))
        .contains("Change: FleetCluster east was changed on the hub by kubectl.");
  }

  @Test
  void aRenderThatFailsEndsTheChain() {
    fleet.plugin("dns", RESOURCES.formatted("safe"));
    history.settle();
    fleet.plugin("dns", RESOURCES.formatted("'${{ params.nope }}'"));
    history.settle();

    assertThat(stops(history.explainObject("east", "cm/settings", null)))
        .first()
        .asString()
        .contains("cannot be rendered", "nope");
  }

  @Test
  void misspeltAndAmbiguousNamesAreRefusedWithWhatComesClose() {
    fleet.plugin(
        "backup",
        """
        resources:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: a}}
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: settings, namespace: b}}
        """);
    history.settle();

    assertThatThrownBy(() -> history.explainPlugin("eats", "backup", null))
        .hasMessage("there is no FleetCluster \"eats\". Did you mean east?");
    assertThatThrownBy(() -> history.explainPlugin("east", "bakup", null))
        .hasMessage("there is no FleetPlugin \"bakup\". Did you mean backup?");
    assertThatThrownBy(() -> history.explainPlugin("east", "' OR ''='", null))
        .isInstanceOf(NotRecorded.class);
    for (String typo : List.of("cm/setings a", "confgmap/settings a", "cm/settings c")) {
      assertThatThrownBy(() -> history.explainObject("east", typo, null))
          .hasMessageContaining("Did you mean ConfigMap/settings -n a");
    }
    assertThatThrownBy(() -> history.explainObject("east", "cm/settings", null))
        .hasMessageContaining("any of ConfigMap/settings -n a, ConfigMap/settings -n b");
  }

  /** 0.1.0 recorded sentences and no reasons. IndexedNoteTest has its exact words. */
  private static Decision asInFirstRelease(Decision decision) {
    Decision old = Decision.newBuilder(decision).build();
    for (Note note : old.getNotes()) {
      note.setMessage(Sentences.of(note));
      note.setReason("");
      note.setDetails(List.of());
    }
    return old;
  }

  private static String configMaps(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> "{apiVersion: v1, kind: ConfigMap, metadata: {name: m" + i + "}}")
        .collect(joining(", ", "resources: [", "]"));
  }

  private static List<String> steps(Explanation explanation) {
    return explanation.chains().stream()
        .flatMap(List::stream)
        .map(link -> link.type() + ": " + link.sentence())
        .toList();
  }

  private static List<String> stops(Explanation explanation) {
    return explanation.chains().stream()
        .flatMap(List::stream)
        .filter(ExplanationStep::stopped)
        .map(ExplanationStep::sentence)
        .toList();
  }

  private static List<String> obstacles(Explanation explanation) {
    return explanation.obstacles().stream()
        .map(obstacle -> obstacle.code() + ": " + obstacle.sentence())
        .toList();
  }
}
