package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.List;
import java.util.function.UnaryOperator;

/** A simulation with one cluster, for plugins that have a chart with the release name "r". */
class ChartFleet extends Simulation {
  static final String MAIN =
      "- {apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {v: 'VERSION'}}\n";

  final ModelCluster east = cluster("east", "{}");

  ChartFleet() {
    this(1);
  }

  ChartFleet(long seed) {
    super(seed);
  }

  /** A Helm hook, as a line of a chart. VERSION stands for the chart's version. */
  static String helmHook(String kind, String name, String events, String... annotations) {
    return "- {apiVersion: %s, kind: %s, metadata: {%s, annotations: {helm.sh/hook: '%s', %s}}%s}\n"
        .formatted(
            kind.equals("Job") ? "batch/v1" : "v1",
            kind,
            name.endsWith("-")
                ? "generateName: %s, name: %sabcde".formatted(name, name)
                : "name: " + name,
            events,
            String.join(", ", annotations),
            kind.equals("Job") ? "" : ", data: {k: 'made-by-VERSION'}");
  }

  static String policy(String policies) {
    return "helm.sh/hook-delete-policy: '" + policies + "'";
  }

  void chart(String... objects) {
    chart(version -> String.join("", objects));
  }

  void chart(UnaryOperator<String> byVersion) {
    hub.helm =
        request ->
            byVersion
                .apply(request.getChart().getVersion())
                .replace("VERSION", request.getChart().getVersion());
  }

  void applyChart(String plugin, String version, String... more) {
    plugin(
        plugin,
        "sources: [{helm: {repository: r, chart: c, releaseName: r, version: '%s'}}]\n%s"
            .formatted(version, String.join("\n", more)));
    rest();
  }

  void remove(String plugin) {
    hub.delete(FleetKind.PLUGIN, plugin);
    rest();
  }

  void annotate(String plugin, String key, String value) {
    hub.annotate(plugin, key, value);
    rest();
  }

  void undo(String plugin, int revision) {
    annotate(
        plugin,
        WellKnownKeys.UNDO,
        Json.text(hub.objects.get("FleetPlugin/" + plugin), "/status/rollout/id") + ":" + revision);
  }

  void delete(String object) {
    east.delete(object);
    rest();
  }

  void rest() {
    pass(Duration.ofMinutes(1));
  }

  void finish(String... jobs) {
    for (String job : jobs) {
      end(job, "Complete");
    }
  }

  /** Ends the Job whose name starts so. */
  void end(String job, String condition) {
    List<String> found =
        east.objects.keySet().stream().filter(key -> key.startsWith("Job default/" + job)).toList();
    assertThat(found).as("%s: %s", job, installations).hasSize(1);
    east.edit(
        found.get(0),
        live ->
            live.set(
                "status", Yamls.object("conditions: [{type: " + condition + ", status: 'True'}]")));
    rest();
  }

  String value(String object) {
    return Json.text(east.objects.getOrDefault(object, Json.object()), "/data/k");
  }

  /**
   * The writes since the last call, without kinds and namespaces, and with * for a generated
   * suffix.
   */
  List<String> drain() {
    List<String> writes =
        east.writes.stream()
            .map(write -> write.replaceFirst(" .*/", " ").replaceFirst("-[0-9a-f]{5}$", "-*"))
            .toList();
    east.writes.clear();
    return writes;
  }
}
