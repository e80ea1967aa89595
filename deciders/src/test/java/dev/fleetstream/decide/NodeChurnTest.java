package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The second revision of a workload soaks for 10 minutes, and may be unhealthy for 5. */
class NodeChurnTest {
  private static final String SPEC =
      """
      resources: [{apiVersion: apps/v1, kind: %s, metadata: {name: w, namespace: default}, spec: {template: {spec: {containers: [{name: c, image: %s}]}}}}]
      rollout: {waves: [{name: all, clusterSelector: {}, soak: 10m}], progressDeadline: 5m, onFailure: Rollback}
      """;

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");
  private String kind = "DaemonSet";
  private int generation = 1;

  @BeforeEach
  void kinds() {
    east.apis.add(new ApiResource("apps/v1", "DaemonSet", "daemonsets", true, true));
    east.discover();
  }

  /** Each step is READY/WANTED and lasts 30 s. The last stays. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          nodes join        | DaemonSet  | Complete   | 1/1 1/2 2/2 2/5 3/5 4/6 5/9 6/9 7/9 8/12 9/12 10/14 12/14 12/20 15/20 16/22 20/22 21/30 25/30 26/30 27/40 30/40
          a node is down    | DaemonSet  | Complete   | 3/3 2/3
          and others join   | DaemonSet  | Complete   | 3/3 2/3 2/4 3/4 3/5 4/5 4/6 5/6 5/7 6/7 6/9 8/9
          nodes are removed | DaemonSet  | Complete   | 10/10 7/10 7/7 5/7 5/5 4/5 4/4 3/4 3/3
          an autoscaler     | Deployment | Complete   | 2/2 2/4 4/4 4/8 6/8 8/8 8/3 3/3 3/6 6/6 6/2 2/2 2/9 9/9
          all Pods crash    | DaemonSet  | RolledBack | 3/3 0/3
          most Pods crash   | Deployment | RolledBack | 5/5 3/5
          the only Pod      | Deployment | RolledBack | 1/1 0/1
          Pods take turns   | DaemonSet  | RolledBack | 3/3 2/3 3/3 2/3 3/3 2/3 3/3 2/3 2/3 3/3 2/3 2/3 2/3 2/3 3/3 2/3
          a quarter is lost | DaemonSet  | RolledBack | 20/20 15/20
          new Pods never do | Deployment | RolledBack | 2/2 2/8
          one is never well | DaemonSet  | RolledBack | 2/3
          """)
  void onlyPodsThatCrashKeepASoakFromEnding(String story, String kind, String phase, String steps) {
    this.kind = kind;
    String[] counts = steps.split(" ", -1);
    int first = Integer.parseInt(counts[0].split("/", -1)[1]);
    releaseFirst(first);

    release("two");
    for (int step = 0; step < 21; step++) {
      String[] pods = counts[Math.min(step, counts.length - 1)].split("/", -1);
      int wanted = Integer.parseInt(pods[1]);
      report(Integer.parseInt(pods[0]), wanted, wanted);
      fleet.pass(Duration.ofSeconds(30));
    }
    if (!phase.equals("Complete")) {
      fleet.pass(Duration.ofMinutes(2));
    }

    assertThat(phase()).as(story).isEqualTo(phase);
  }

  @Test
  void nodeThatWasDownBeforeARevisionDoesNotCountAgainstIt() {
    releaseFirst(4);
    report(3, 4, 4);

    release("two");
    report(3, 2, 4);
    assertThat(fleet.state("east", "p")).startsWith("Applied");
    report(3, 3, 4);
    fleet.pass(Duration.ofMinutes(11));

    assertThat(phase()).isEqualTo("Complete");
  }

  @Test
  void oldPodDoesNotVouchForARevisionWhileANodeIsDown() {
    releaseFirst(2);
    report(1, 2, 2);

    release("two");
    report(1, 1, 2);
    fleet.pass(Duration.ofMinutes(11));

    assertThat(phase()).isEqualTo("RolledBack");
  }

  @Test
  void workloadThatAHookPatchesIsJudgedAlike() {
    east.create(
        "{apiVersion: apps/v1, kind: DaemonSet, metadata: {name: w, namespace: default}, spec: {template: {}}}");
    fleet.plugin(
        "p",
        "hooks: [{name: h, target: {apiVersion: apps/v1, kind: DaemonSet}, merge: {metadata: {labels: {a: b}}}}]");
    fleet.settle();
    report(3, 3, 3);

    report(3, 3, 9);
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    fleet.pass(Duration.ofMinutes(6));
    assertThat(fleet.state("east", "p")).contains("3 of 9 Pods");
  }

  private void releaseFirst(int pods) {
    release("one");
    report(pods, pods, pods);
    fleet.pass(Duration.ofMinutes(11));
    assertThat(phase()).isEqualTo("Complete");
  }

  private void release(String image) {
    String name = kind + " default/w";
    if (east.objects.containsKey(name)) {
      // The model raises no generation, so the status is outdated a moment early.
      east.edit(
          name, object -> object.withObjectProperty("metadata").put("generation", ++generation));
    }
    fleet.plugin("p", SPEC.formatted(kind, image));
    fleet.pass(Duration.ofSeconds(2));
  }

  private void report(int ready, int updated, int wanted) {
    String name = kind + " default/w";
    if (kind.equals("Deployment")) {
      east.edit(
          name,
          object -> {
            object.withObjectProperty("metadata").put("generation", ++generation);
            object.withObjectProperty("spec").put("replicas", wanted);
          });
      fleet.settle();
    }
    String counts =
        kind.equals("Deployment")
            ? "availableReplicas: %d, updatedReplicas: %d, replicas: %d"
            : "numberAvailable: %d, updatedNumberScheduled: %d, desiredNumberScheduled: %d";
    east.edit(
        name,
        object ->
            object.set(
                "status",
                Yamls.tree(
                    "{observedGeneration: %d, %s}"
                        .formatted(generation, counts.formatted(ready, updated, wanted)))));
    fleet.settle();
  }

  private String phase() {
    return Json.text(fleet.hub.objects.get("FleetPlugin/p"), "/status/rollout/phase");
  }
}
