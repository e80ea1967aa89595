package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.AllowedDifference.FLEETSTREAM_MARKS;
import static dev.fleetstream.acceptance.AllowedDifference.HELM_MARKS;
import static dev.fleetstream.acceptance.AllowedDifference.JOB_LABELS;
import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.FutureTask;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/**
 * Takes a chart through every {@link ReleaseStep} three times: with Helm on west, with Fleetstream
 * on east, and on west again with the release changing hands. Helm's run is what is expected.
 */
final class HelmComparison {
  final Map<ReleaseStep, ReleaseSnapshot> underHelm = new EnumMap<>(ReleaseStep.class);
  final List<String> differences = new ArrayList<>();

  private final Fleet fleet = Fleet.shared();
  private final ComparedChart chart;
  private final String name;
  private final String repository;
  private final Chart helm;
  private final String helmVersion;
  private final String version;
  private final ChartOutline outline;

  HelmComparison(ComparedChart chart, TestChartRepository charts) throws IOException {
    this.chart = chart;
    this.name = chart.name();
    this.repository = charts.url();
    this.helm = new Chart(fleet.west, name, name);
    this.helmVersion = helm.helm("version", "--template={{.Version}}").succeeded().out();
    this.version =
        helm.helm("show", "chart", chart.source().toString())
            .succeeded()
            .out()
            .replaceFirst("(?s).*\nversion: (\\S+).*", "$1");
    this.outline = new ChartOutline(chart, helm);
    if (Files.isDirectory(chart.source())) {
      charts.publish(chart.source(), version);
    } else {
      charts.publish(name, version, Files.readAllBytes(chart.source()));
    }
  }

  void run() throws Exception {
    FutureTask<Map<ReleaseStep, ReleaseSnapshot>> east = new FutureTask<>(this::withFleetstream);
    Thread thread = new Thread(east, name);
    thread.start();
    try {
      withHelm();
      withHandovers();
    } finally {
      thread.join();
    }
    east.get()
        .forEach(
            (step, actual) ->
                compare(
                    "Fleetstream's " + step,
                    underHelm.get(step),
                    actual,
                    step == ReleaseStep.REMOVAL
                        ? AllowedDifference.values()
                        : new AllowedDifference[] {FLEETSTREAM_MARKS, HELM_MARKS, JOB_LABELS}));
  }

  /** The figures of docs/helm-comparison.md. */
  String summary() {
    ReleaseSnapshot installed = underHelm.get(ReleaseStep.INSTALL);
    Map<String, String> upgraded = underHelm.get(ReleaseStep.UPGRADE).generated();
    return "%s %s, Helm %s: %d objects, %d hook runs, %d generated values of which %d last, %d differences"
        .formatted(
            name,
            version,
            helmVersion,
            installed.objects().size(),
            underHelm.values().stream()
                .flatMap(snapshot -> snapshot.hooks().stream())
                .filter(event -> event.startsWith("create "))
                .count(),
            installed.generated().size(),
            installed.generated().entrySet().stream().filter(upgraded.entrySet()::contains).count(),
            differences.size());
  }

  private void withHelm() {
    try (ReleaseRecorder west = new ReleaseRecorder(fleet.west, name, outline)) {
      for (ReleaseStep step : ReleaseStep.values()) {
        helm(step);
        underHelm.put(step, west.after(step.name()));
      }
    }
  }

  private Map<ReleaseStep, ReleaseSnapshot> withFleetstream() {
    Map<ReleaseStep, ReleaseSnapshot> snapshots = new EnumMap<>(ReleaseStep.class);
    try (ReleaseRecorder east = new ReleaseRecorder(fleet.east, name, outline)) {
      try {
        for (ReleaseStep step : ReleaseStep.values()) {
          fleetstream(name, fleet.east, step);
          snapshots.put(step, east.after(step.name()));
        }
      } finally {
        abandon(name);
      }
    }
    return snapshots;
  }

  private void withHandovers() {
    String plugin = name + "-adopted";
    try (ReleaseRecorder west = new ReleaseRecorder(fleet.west, name, outline)) {
      helm(ReleaseStep.INSTALL);
      ReleaseSnapshot installed = west.after(ReleaseStep.INSTALL.name());
      try {
        fleetstream(plugin, fleet.west, ReleaseStep.INSTALL);
        compare(
            "adoption",
            installed.withoutHooks(),
            west.after("adoption").withoutUpdates(),
            FLEETSTREAM_MARKS);

        fleetstream(plugin, fleet.west, ReleaseStep.UPGRADE);
        ReleaseSnapshot expected = underHelm.get(ReleaseStep.UPGRADE);
        ReleaseSnapshot upgraded = west.after(ReleaseStep.UPGRADE.name());
        compare(
            "UPGRADE after adoption",
            expected,
            upgraded,
            FLEETSTREAM_MARKS,
            HELM_MARKS,
            JOB_LABELS);

        fleet.run("plugin", "release", plugin, "--to-helm").succeeded();
        compare(
            "handing back",
            expected.withoutHooks(),
            west.after("handing back").withoutUpdates(),
            JOB_LABELS);
      } finally {
        abandon(plugin);
      }
      for (ReleaseStep step :
          List.of(ReleaseStep.REVERT, ReleaseStep.ROLLBACK, ReleaseStep.REMOVAL)) {
        helm(step);
        compare(
            step + " after handing back", underHelm.get(step), west.after(step.name()), JOB_LABELS);
      }
    }
  }

  private void compare(
      String step, ReleaseSnapshot expected, ReleaseSnapshot actual, AllowedDifference... allowed) {
    actual
        .differencesFrom(expected)
        .filter(difference -> Stream.of(allowed).noneMatch(each -> each.covers(difference)))
        .forEach(difference -> differences.add(step + ": " + difference));
  }

  private void helm(ReleaseStep step) {
    String source = chart.source().toString();
    String values = "--values=" + chart.valuesFile(step);
    Product.Run run =
        switch (step) {
          case INSTALL ->
              helm.helm(
                  Stream.concat(Stream.of("install", name, source, values), installOptions())
                      .toArray(String[]::new));
          case UPGRADE, REVERT -> helm.helm("upgrade", name, source, values, "--reset-values");
          case ROLLBACK -> helm.helm("rollback", name, "2");
          case REMOVAL -> helm.helm("uninstall", name);
        };
    run.succeeded();
  }

  /**
   * Helm 4 needs to be told two things that Helm 3 does anyway. It renders before crds/ is served
   * unless it waits, and cannot apply an object with a generateName on the server side.
   */
  private Stream<String> installOptions() {
    List<String> options = new ArrayList<>(List.of("--create-namespace"));
    if (!helmVersion.startsWith("v3.")) {
      if (!helm.helm("show", "crds", chart.source().toString()).succeeded().out().isBlank()) {
        options.add("--wait");
      }
      if (outline.generatesNames()) {
        options.add("--server-side=false");
      }
    }
    return options.stream();
  }

  private void fleetstream(String plugin, TestCluster cluster, ReleaseStep step) {
    switch (step) {
      case INSTALL, UPGRADE, REVERT -> {
        fleet.plugin(
            plugin,
            """
            installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: %s}}}
            namespace: %s
            sources:
              - helm:
                  repository: '%s'
                  chart: %2$s
                  version: '%s'
                  releaseName: %2$s
                  values:
            %s"""
                .formatted(
                    cluster.name(), name, repository, version, chart.values(step).indent(8)));
        awaitRevision(plugin, List.of(ReleaseStep.values()).indexOf(step) + 1);
      }
      case ROLLBACK -> {
        fleet.run("rollout", "undo", plugin, "--to", "2").succeeded();
        awaitRevision(plugin, 2);
      }
      case REMOVAL -> fleet.remove(plugin);
    }
  }

  private void awaitRevision(String plugin, int revision) {
    eventually()
        .ignoreExceptionsInstanceOf(IOException.class)
        .untilAsserted(
            () -> {
              JsonNode status =
                  Json.parse(fleet.up.get("/api/v1/status?current=true&plugin=" + plugin).body());
              JsonNode installation = status.at("/installations/0");
              assertThat(
                      status.path("current").asBoolean()
                          && installation.path("revision").asInt(0) == revision
                          && isDone(installation))
                  .as("revision %s of %s", revision, status)
                  .isTrue();
            });
  }

  /**
   * With no Pods, an APIService never turns healthy. A second clause tells of pending deletions.
   */
  private static boolean isDone(JsonNode installation) {
    String state = Json.text(installation, "/state");
    return state.equals("Healthy")
        || (state.equals("Applied") && !Json.text(installation, "/message").contains("; "));
  }

  /** After a failure, the plugin would heal what the recorder deletes. */
  private void abandon(String plugin) {
    fleet.hub.kubectl("delete", "fleetplugin", plugin, "--ignore-not-found", "--wait=false");
  }
}
