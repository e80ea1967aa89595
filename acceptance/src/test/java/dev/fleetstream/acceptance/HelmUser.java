package dev.fleetstream.acceptance;

import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.sandbox.binaries.Tools;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestChartRepository;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Someone who runs Helm by hand on the member "east", in a namespace of the release's name. */
record HelmUser(Fleet fleet, Version version, String release) {
  enum Version {
    /**
     * The program in FLEETSTREAM_HELM3. Without one, Helm 4 applies on the client side as it would.
     */
    HELM3,
    HELM4
  }

  private static final Optional<String> HELM3 =
      Optional.ofNullable(System.getenv("FLEETSTREAM_HELM3"));

  /** Writes a chart's folder from paths and texts in turn. */
  static Path chart(String name, String version, String... files) {
    try {
      Path folder = Files.createTempDirectory(Product.SCRATCH, "chart");
      Files.writeString(
          folder.resolve("Chart.yaml"),
          "{apiVersion: v2, name: %s, version: %s}".formatted(name, version));
      for (int i = 0; i < files.length; i += 2) {
        Files.createDirectories(folder.resolve(files[i]).getParent());
        Files.writeString(folder.resolve(files[i]), files[i + 1]);
      }
      return folder;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  void install(Path chart, String... options) {
    List<String> arguments =
        new ArrayList<>(List.of("install", release, chart.toString(), "--create-namespace"));
    arguments.addAll(List.of(options));
    if (version == Version.HELM3 && HELM3.isEmpty()) {
      arguments.addAll(List.of("--server-side=false", "--disable-openapi-validation"));
    }
    run(arguments.toArray(String[]::new));
  }

  void upgrade(Path chart) {
    if (version == Version.HELM3 && HELM3.isEmpty()) {
      run("upgrade", release, chart.toString(), "--server-side=false");
    } else {
      run("upgrade", release, chart.toString());
    }
  }

  /** Such as "1 deployed app-1.0.0". */
  List<String> history() {
    return Json.parse(run("history", release, "-o=json"))
        .valueStream()
        .map(
            each ->
                Json.text(each, "/revision")
                    + " "
                    + Json.text(each, "/status")
                    + " "
                    + Json.text(each, "/chart"))
        .toList();
  }

  String run(String... arguments) {
    String program =
        HELM3
            .filter(given -> version == Version.HELM3)
            .orElseGet(() -> Tools.helm(System.err::println).toString());
    List<String> command = new ArrayList<>(List.of(program, "--namespace", release));
    command.addAll(List.of(arguments));
    ProcessBuilder helm = new ProcessBuilder(command);
    helm.environment().clear();
    helm.environment().put("HOME", Product.SCRATCH.resolve("helm").toString());
    helm.environment().put("KUBECONFIG", fleet.east.kubeconfig().toString());
    return Product.run(helm).succeeded().out();
  }

  /** Gives the release to a plugin of the same name, and waits until that is healthy. */
  void plugin(TestChartRepository charts, String chart, String chartVersion, String more) {
    fleet.plugin(
        release,
        Addon.ON_EAST
            + "namespace: %s\nsources: [{helm: {repository: '%s', chart: %s, version: %s, %s}}]"
                .formatted(release, charts.url(), chart, chartVersion, more));
    fleet.awaitHealthy(release);
  }

  /** Such as "secret/db". */
  JsonNode live(String object) {
    return find(object).orElseThrow(() -> new AssertionError(object + " does not exist"));
  }

  Optional<JsonNode> find(String object) {
    return fleet.east.get(
        object.substring(0, object.indexOf('/')),
        release,
        object.substring(object.indexOf('/') + 1));
  }

  /** The UID, the generation, and all that is neither status nor a mark. */
  List<JsonNode> contents(List<String> objects) {
    return objects.stream()
        .map(this::live)
        .map(
            object -> {
              JsonNode content = ObjectDiff.content(object);
              ObjectNode metadata = content.withObjectProperty("metadata");
              for (String map : List.of("labels", "annotations")) {
                ObjectNode entries = metadata.withObjectProperty(map);
                entries.remove(
                    entries.propertyNames().stream()
                        .filter(
                            key ->
                                WellKnownKeys.includes(key)
                                    || key.equals("deployment.kubernetes.io/revision"))
                        .toList());
              }
              metadata
                  .put("uid", Json.text(object, "/metadata/uid"))
                  .put("generation", Json.text(object, "/metadata/generation"));
              return content;
            })
        .toList();
  }
}
