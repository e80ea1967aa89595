package dev.fleetstream.decide;

import static dev.fleetstream.decide.Invariants.require;
import static dev.fleetstream.decide.Invariants.same;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/**
 * A Helm release is installed, upgraded and removed while its Helm hooks run and fail, by "Hooks"
 * in docs/helm.md. Each object has the chart's version as the key k.
 */
final class HelmScenario extends Scenario {
  private static final String MAIN = "ConfigMap default/main";
  private static final int DELETED = 0;

  /** The Jobs, each with its events. Helm runs those of one event in order of name. */
  private static final Map<String, String> JOBS =
      new TreeMap<>(
          Map.of(
              "before1", "pre-install,pre-upgrade",
              "before2", "pre-install,pre-upgrade",
              "after", "post-install,post-upgrade",
              "drain", "pre-delete",
              "sweep", "post-delete"));

  private final Versions<Integer> version = versions(DELETED);
  private int lastVersion;

  /** The versions whose Job before2 fails. */
  private final Set<Integer> failing = new HashSet<>();

  private final Map<String, Runs> runs = new HashMap<>();

  /** What has happened on one cluster. A run is a Job's name and its version. */
  private static final class Runs {
    final Set<String> started = new HashSet<>();
    final Set<String> succeeded = new HashSet<>();
    final Set<Integer> written = new HashSet<>();

    /** Whether a pre-delete Job has succeeded since it was last at rest and healthy. */
    boolean drained;

    /** Whether the plugin has been unwanted there since it was last at rest and healthy. */
    boolean mayHaveLeft;
  }

  HelmScenario(long seed, int mostMoves) {
    super(seed, mostMoves);
  }

  @Override
  void begin() {
    StringBuilder chart =
        new StringBuilder(
            "- {apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {k: 'VERSION'}}\n");
    JOBS.forEach(
        (job, events) -> {
          String policy =
              pick(List.of("before-hook-creation", "before-hook-creation,hook-succeeded"));
          say(job + " has the policy " + policy);
          chart.append(
              "- {apiVersion: batch/v1, kind: Job, metadata: {name: %s, annotations: {helm.sh/hook: '%s', %s}}, data: {k: 'VERSION'}}\n"
                  .formatted(job, events, ChartFleet.policy(policy)));
        });
    fleet.hub.helm =
        request -> chart.toString().replace("VERSION", request.getChart().getVersion());
    fleet.hub.perCluster = random.nextBoolean();
    for (String cluster : List.of("east", "west")) {
      runs.put(cluster, new Runs());
      join(cluster, List.of("p"));
    }
    publish();
  }

  @Override
  void change() {
    String cluster = anyCluster();
    switch (random.nextInt(10)) {
      case 0, 1, 2, 3 -> publish();
      case 4, 5 -> {
        toggleLabel(cluster, "p");
        runs.get(cluster).mayHaveLeft = true;
      }
      case 6 -> {
        if (version.latest() != DELETED && !onHub("p").at("/metadata/finalizers").isEmpty()) {
          say("p is deleted");
          version.add(DELETED);
          runs.values().forEach(each -> each.mayHaveLeft = true);
          fleet.hub.delete(FleetKind.PLUGIN, "p");
        }
      }
      case 7 -> fleet.resumeOne();
      default -> drift(cluster, MAIN);
    }
  }

  private void publish() {
    if (onHub("p").at("/metadata/deletionTimestamp").isString()) {
      return;
    }
    version.add(++lastVersion);
    if (random.nextInt(5) == 0) {
      failing.add(lastVersion);
    }
    say(
        "p has the version "
            + lastVersion
            + (failing.contains(lastVersion) ? ", which fails" : ""));
    fleet.plugin(
        "p",
        selecting("p")
            + "sources: [{helm: {repository: r, chart: c, version: '%s'}}]".formatted(lastVersion));
  }

  @Override
  void check(Command command) {
    CommandHeader header = command.getHeader();
    Runs past = runs.get(header.getCluster());
    String name = header.getObject().getName();
    if (header.getAction() == Action.Delete) {
      if (name.equals("main")) {
        require(past.mayHaveLeft, "a wanted object is deleted", header);
        require(
            past.drained, "an object is pruned before the pre-delete Job has succeeded", header);
      }
      return;
    }
    int applied = appliedValue(command);
    boolean inTurn =
        switch (name) {
          case "before2" -> past.succeeded.contains("before1 " + applied);
          case "main" -> past.succeeded.contains("before2 " + applied);
          case "after" -> past.written.contains(applied);
          case "drain" -> past.mayHaveLeft;
          case "sweep" ->
              past.mayHaveLeft
                  && !fleet.clusters.get(header.getCluster()).objects.containsKey(MAIN);
          default -> true;
        };
    require(inTurn, "a part of the Helm release is out of turn", header);
  }

  @Override
  public void wrote(CommandHeader command, JsonNode before, JsonNode after) {
    if (after == null) {
      return;
    }
    ModelCluster cluster = fleet.clusters.get(command.getCluster());
    Runs past = runs.get(cluster.name);
    String name = command.getObject().getName();
    int applied = Integer.parseInt(Json.text(after, "/data/k"));
    if (name.equals("main")) {
      past.written.add(applied);
    } else if (before == null) {
      require(
          past.started.add(name + " " + applied) || past.mayHaveLeft,
          "a Helm hook runs twice",
          command);
      fleet.soonerOrLater(() -> finish(cluster, name, applied, Json.text(after, "/metadata/uid")));
    }
  }

  private void finish(ModelCluster cluster, String job, int applied, String uid) {
    String key = "Job default/" + job;
    if (!cluster.objects.containsKey(key)
        || !Json.text(cluster.objects.get(key), "/metadata/uid").equals(uid)) {
      return;
    }
    boolean fails = job.equals("before2") && failing.contains(applied);
    say("%s %s %s on %s".formatted(job, applied, fails ? "fails" : "succeeds", cluster.name));
    Runs past = runs.get(cluster.name);
    if (!fails) {
      past.succeeded.add(job + " " + applied);
      past.drained |= job.equals("drain");
    }
    cluster.edit(
        key,
        live ->
            live.set(
                "status",
                Yamls.object(
                    "conditions: [{type: %s, status: 'True'}]"
                        .formatted(fails ? "Failed" : "Complete"))));
  }

  @Override
  void checkAtRest() {
    int latest = version.latest();
    for (ModelCluster cluster : fleet.clusters.values()) {
      Runs past = runs.get(cluster.name);
      InstallationState state = state(cluster.name, "p");
      if (latest == DELETED || !hasLabel(cluster.name, "p")) {
        same(cluster.objects.keySet(), Set.of(), "objects are left over on " + cluster.name);
        same(state, null, cluster.name + " has the wrong state");
        runs.put(cluster.name, new Runs());
      } else if (failing.contains(latest)) {
        same(state, InstallationState.Failed, cluster.name + " has the wrong state");
      } else {
        same(cluster.value("main"), "" + latest, cluster.name + " is not up to date");
        require(past.succeeded.contains("after " + latest), "a post Job has not run", cluster.name);
        same(state, InstallationState.Healthy, cluster.name + " has the wrong state");
        past.mayHaveLeft = false;
        past.drained = false;
      }
    }
    same(onHub("p").isMissingNode(), latest == DELETED, "p has gone from the hub");
  }
}
