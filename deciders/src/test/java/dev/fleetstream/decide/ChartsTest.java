package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ChartsTest {
  private static final Duration WHILE = Duration.ofMinutes(1);
  private static final String MAP =
      "- {apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {v: '%s'}}\n";
  private static final String HOOK =
      "- {apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: '%s', %s}}}\n";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{size: s}");

  @BeforeEach
  void chartWithHooks() {
    fleet.hub.helm =
        request ->
            MAP.formatted(request.getChart().getVersion())
                + HOOK.formatted(
                    "after",
                    "post-install,post-upgrade",
                    "helm.sh/hook-delete-policy: hook-succeeded")
                + HOOK.formatted("a-second", "pre-install", "helm.sh/hook-weight: '10'")
                + HOOK.formatted("b-first", "pre-install, pre-upgrade", "helm.sh/hook-weight: '2'")
                + HOOK.formatted("never", "test", "");
  }

  @Test
  void equalValuesCostOneRenderAndNoneAfterALossOfKafka() {
    fleet.hub.helm = request -> MAP.formatted("random-" + fleet.hub.rendered.size());
    IntStream.range(0, 200)
        .forEach(i -> fleet.cluster("c" + i, "{size: " + (i < 199 ? "s" : "l") + "}"));
    release("1");
    fleet.loseKafka();
    fleet.pass(WHILE);

    assertThat(fleet.hub.rendered)
        .map(RenderRequest::getValues)
        .containsExactlyInAnyOrder("{\"size\":\"s\"}", "{\"size\":\"l\"}");
    assertThat(fleet.clusters.values()).allMatch(cluster -> cluster.writes.size() == 1);
  }

  @Test
  void aRevisionThatIsUndoneAndResumedKeepsItsRenders() {
    fleet.hub.helm = request -> MAP.formatted(request.getChart().getVersion());
    release("1", "rollout: {}");
    release("2", "rollout: {}");
    String id = Json.text(fleet.hub.objects.get("FleetPlugin/p"), "/status/rollout/id");
    for (String undo : List.of(id + ":1", "")) {
      fleet.hub.annotate("p", WellKnownKeys.UNDO, undo);
      fleet.pass(WHILE);
    }

    assertThat(drain()).hasSize(4);
    assertThat(fleet.written)
        .noneMatch(output -> output.topic() == Topic.RENDERS && output.value() == null);
  }

  @Test
  void hooksRunInOrderAroundTheObjects() {
    release("1");
    assertThat(fleet.state("east", "p"))
        .isEqualTo("Applying: running the pre-install hook Job default/b-first");
    finish("b-first", "a-second", "after");
    assertThat(drain())
        .containsExactly(
            "Created b-first",
            "Created a-second",
            "Created main",
            "Created after",
            "Deleted after");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");

    release("2");
    assertThat(drain()).containsExactly("Deleted b-first", "Created b-first");
    finish("b-first", "after");
    assertThat(drain()).containsExactly("Configured main", "Created after", "Deleted after");

    east.delete("Job default/b-first");
    fleet.pass(WHILE);
    assertThat(drain()).isEmpty();

    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(WHILE);
    assertThat(east.objects).isEmpty();
  }

  @Test
  void aHookThatIsAnnotatedAfterItsDeleteWasCommandedStaysAndTheReleaseSettles() {
    fleet.untaken = command -> command.getHeader().getAction() == Action.Delete;
    release("1");
    finish("b-first", "a-second", "after");
    Command delete =
        fleet.all(Command.class).stream().filter(fleet.untaken).findFirst().orElseThrow();
    fleet.untaken = command -> false;

    east.edit(
        "Job default/after",
        job -> job.withObject("/metadata/annotations").put(WellKnownKeys.PRUNE, "false"));
    fleet.repeat(east.execute(delete));
    fleet.pass(WHILE);

    assertThat(east.objects).containsKey("Job default/after");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(fleet.all(Command.class))
        .filteredOn(command -> command.getHeader().getAction() == Action.Delete)
        .hasSize(1);
  }

  @Test
  void aFailedHookHoldsTheReleaseBackUntilItIsDeleted() {
    release("1");
    end("b-first", "Failed");
    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains("pre-install hook Job default/b-first");
    assertThat(drain()).containsExactly("Created b-first");

    east.delete("Job default/b-first");
    fleet.pass(WHILE);
    finish("b-first", "a-second", "after");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void losingKafkaRunsNoHookAgain() {
    release("1");
    finish("b-first", "a-second", "after");
    drain();
    fleet.loseKafka();
    fleet.pass(WHILE);

    assertThat(drain()).isEmpty();
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void whatAnEarlierInstallationLeftBehindIsNoRelease() {
    Function<RenderRequest, String> chart = fleet.hub.helm;
    fleet.hub.helm =
        chart.andThen(
            objects ->
                objects
                    + "- {apiVersion: v1, kind: ConfigMap, metadata: {name: data, annotations: {helm.sh/resource-policy: keep}}}");
    release("1");
    finish("b-first", "a-second", "after");
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(WHILE);
    assertThat(east.objects).containsOnlyKeys("ConfigMap default/data");

    release("1");
    assertThat(fleet.state("east", "p")).contains("running the pre-install hook");
  }

  @Test
  void adoptingAReleaseRunsNoHook() {
    east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: main, namespace: default}, data: {v: '1'}}");
    release("1", "adoption: Always");

    assertThat(drain()).containsExactly("Configured main");
    assertThat(fleet.delivered).anyMatch(command -> command.getPredecessors().contains("helm"));
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  private void release(String version, String... more) {
    fleet.plugin(
        "p",
        "sources: [{helm: {repository: r, chart: c, version: '%s', values: {size: '${{ cluster.labels.size }}'}}}]\n%s"
            .formatted(version, String.join("\n", more)));
    fleet.pass(WHILE);
  }

  private void finish(String... jobs) {
    Stream.of(jobs).forEach(job -> end(job, "Complete"));
  }

  private void end(String job, String condition) {
    assertThat(east.objects).as(fleet.state("east", "p")).containsKey("Job default/" + job);
    east.edit(
        "Job default/" + job,
        live ->
            live.set(
                "status", Yamls.object("conditions: [{type: " + condition + ", status: 'True'}]")));
    fleet.pass(WHILE);
  }

  private List<String> drain() {
    List<String> writes =
        east.writes.stream().map(write -> write.replaceFirst(" .*/", " ")).toList();
    east.writes.clear();
    return writes;
  }
}
