package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A chart's hooks on a real API server. Each plugin, its chart and its namespace have one name. */
class ChartHooksIT {
  private static final String JOB =
      """
      ---
      apiVersion: batch/v1
      kind: Job
      metadata: {name: %s, annotations: {helm.sh/hook: %s}}
      spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: "task:%s"}]}}}
      """;
  private static final String MAP =
      """
      ---
      {apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {version: "{{ .Chart.Version }}"}}
      """;

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;
  private final TestChartRepository charts = new TestChartRepository();

  @TempDir Path folder;

  @AfterEach
  void stopRepository() {
    charts.close();
  }

  @Test
  @SideBySide
  void case33ADeleteHookSucceedsBeforeAnythingIsDeleted() throws IOException {
    try (Addon addon = install("case-33", Addon.input("33-delete-hook.chart"), "")) {
      Instant start = Instant.now();
      addon.remove();

      assertThat(east.kubectl("get", "jobs,serviceaccounts", "-n", "case-33", "-o", "name"))
          .doesNotContain("guard", "unregister");
      assertThat(String.join(", ", writes("case-33", start)))
          .matches("patch (unregister-\\w{5}), delete guard, delete \\1");
    }
  }

  @Test
  @SideBySide
  void aDeleteHookInATerminatingNamespaceSaysHowToGoOn() throws IOException {
    try (Addon addon = install("ending", Addon.input("33-delete-hook.chart"), "")) {
      east.kubectl("delete", "namespace", "ending", "--wait=false");
      fleet.hub.kubectl("delete", "fleetplugin", "ending", "--wait=false");
      String wayOut =
          "annotate --overwrite fleetplugin ending fleetstream.dev/skip-delete-hooks=east";
      addon.is("Failed", "the pre-delete hook Job ending/unregister-", "being terminated", wayOut);
      assertThat(east.get("serviceaccount", "ending", "guard")).isPresent();

      fleet.hub.kubectl(wayOut.split(" ", -1));
      addon.remove();
      assertThat(east.get("serviceaccount", "ending", "guard")).isEmpty();
      finalizeNamespace("ending");
    }
  }

  @Test
  @SideBySide
  void case37AHooksSecretReturnsWithItsNamespace() throws IOException {
    try (Addon addon = install("case-37", Addon.input("37-hook-secret.chart"), "")) {
      // No controller empties namespaces here.
      east.kubectl("delete", "namespace", "case-37", "--wait=false");
      east.kubectl("delete", "-n", "case-37", "secret/key", "pod/app", "--force");
      finalizeNamespace("case-37");

      eventually()
          .until(
              () ->
                  Fleet.field(east, "secret", "case-37", "key", "/data/key")
                      .equals(Fleet.base64("fixed")));
      addon.healthy();
    }
  }

  @Test
  @SideBySide
  void whatHelmsHooksMadeIsAdoptedAsItIsAndHealed() throws IOException {
    publish(
        "kept",
        MAP
            + """
            ---
            apiVersion: v1
            kind: Secret
            metadata: {name: key, annotations: {helm.sh/hook: pre-install}}
            stringData: {key: {{ randAlphaNum 20 | quote }}}
            ---
            apiVersion: v1
            kind: Service
            metadata: {name: seed, annotations: {helm.sh/hook: post-install}}
            spec: {ports: [{port: 80}], selector: {app: seed}}
            """);
    new Chart(east, "kept", "kept")
        .helm("install", "kept", folder.resolve("kept").toString(), "--create-namespace")
        .succeeded();
    List<JsonNode> before = contents();
    fleet.hub.kubectl("apply", "-f", spec("kept", "1.0.0", ""));
    try (Addon addon = new Addon(fleet, "kept").healthy()) {
      assertThat(contents()).isEqualTo(before);

      east.kubectl("delete", "-n", "kept", "secret/key", "service/seed");
      eventually().ignoreExceptions().untilAsserted(() -> assertThat(contents()).isEqualTo(before));
      addon.healthy();
    }
    assertThat(east.get("secret", "kept", "key")).isPresent();
  }

  @Test
  @SideBySide
  void aRollbackDeletesTheJobThatDidNotEndAndRunsItsOwnHooks() throws IOException {
    String template =
        MAP
            + JOB.formatted("migrate", "pre-upgrade", "broken")
            + JOB.formatted("restore", "pre-rollback", "{{ .Chart.Version }}")
            + JOB.formatted(
                "check", "post-rollback, helm.sh/hook-delete-policy: hook-succeeded", "1");
    try (Addon addon = install("back", template, "rollout: {}")) {
      charts.publish(folder.resolve("back"), "2.0.0");
      String upgrade = spec("back", "2.0.0", "rollout: {}");
      assertThat(fleet.run("plan", "-f", upgrade).succeeded().out())
          .contains(
              "> run Job back/migrate (back: pre-upgrade hook)",
              "Plan: 1 to change, 1 hook to run.");
      fleet.hub.kubectl("apply", "-f", upgrade);
      addon.is("Applying", "the pre-upgrade hook Job back/migrate");

      Instant start = Instant.now();
      fleet.run("rollout", "undo", "back").succeeded();
      addon.healthy();
      eventually()
          .untilAsserted(
              () ->
                  assertThat(writes("back", start))
                      .containsExactlyInAnyOrder(
                          "delete migrate", "patch restore", "patch check", "delete check"));
      assertThat(
              Fleet.field(east, "job", "back", "restore", "/spec/template/spec/containers/0/image"))
          .isEqualTo("task:1.0.0");
    }
  }

  private List<JsonNode> contents() {
    JsonNode service = east.get("service", "kept", "seed").orElseThrow();
    return List.of(
        east.get("secret", "kept", "key").orElseThrow().path("data"),
        service.at("/spec/ports"),
        service.at("/spec/selector"));
  }

  private Addon install(String name, String template, String more) throws IOException {
    publish(name, template);
    fleet.hub.kubectl("apply", "-f", spec(name, "1.0.0", more));
    return new Addon(fleet, name).healthy();
  }

  private void publish(String name, String template) throws IOException {
    Path chart = folder.resolve(name);
    Files.writeString(
        Files.createDirectories(chart.resolve("templates")).resolve("all.yaml"), template);
    Files.writeString(
        chart.resolve("Chart.yaml"), "{apiVersion: v2, name: " + name + ", version: 1.0.0}");
    charts.publish(chart, "1.0.0");
  }

  private String spec(String name, String version, String more) {
    return Product.file(
        name + ".yaml",
        "apiVersion: fleetstream.dev/v1alpha1\nkind: FleetPlugin\nmetadata: {name: "
            + name
            + "}\nspec:\n"
            + (Addon.ON_EAST
                    + "namespace: %s\nsources: [{helm: {repository: '%s', chart: %1$s, version: %s}}]\n%s"
                        .formatted(name, charts.url(), version, more))
                .indent(2));
  }

  private List<String> writes(String namespace, Instant start) {
    return Fleet.writesSince(east, start).stream()
        .filter(
            write -> write.namespace().equals(namespace) && write.code() < 300 && !write.dryRun())
        .map(write -> write.verb() + " " + write.name())
        .toList();
  }

  private void finalizeNamespace(String name) {
    ObjectNode namespace = (ObjectNode) east.get("namespace", null, name).orElseThrow();
    east.kubectl(
        "replace",
        "--raw",
        "/api/v1/namespaces/" + name + "/finalize",
        "-f",
        Product.file(name + ".json", Json.write(namespace.without("spec"))));
  }
}
