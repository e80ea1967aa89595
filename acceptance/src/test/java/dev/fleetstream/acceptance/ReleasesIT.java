package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.base64;
import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Base64;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Charts that generate values, look up, or read their release's history and the cluster's APIs. */
class ReleasesIT {
  private static final String GENERATING =
"""
{{- $old := lookup "v1" "Secret" .Release.Namespace "db" }}
apiVersion: v1
kind: Secret
metadata: {name: db}
data:
  password: {{ if $old }}{{ $old.data.password }}{{ else }}{{ randAlphaNum 12 | b64enc }}{{ end }}
  url: {{ printf "db://%s:%s@db" (.Values.user | default "nobody") (randAlphaNum 12) | b64enc }}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
data:
  colour: "{{ .Values.colour }}"
  probes: "{{ .Capabilities.APIVersions.Has "releases.example/v1" }}"
  release: "{{ .Release.Revision }} {{ .Release.IsInstall }} {{ .Release.IsUpgrade }}"
""";

  @AutoClose private static final TestChartRepository charts = new TestChartRepository();
  private final Fleet fleet = Fleet.shared();
  @TempDir Path folder;

  @Test
  void eachClusterHasItsOwnGeneratedValuesAndOnlyARevisionChangesThoseThatHelmWould()
      throws IOException {
    publish("generating", GENERATING);
    shareUser("first-user");
    String spec =
        spec(
            "generating",
            "values: {colour: %s}, valuesFrom: [{secret: generating, key: user, path: user}]");
    fleet.plugin("generating", spec.formatted("red"));
    fleet.awaitHealthy("generating");
    String password = secret(fleet.east, "generating", "password");
    String url = secret(fleet.east, "generating", "url");
    assertThat(secret(fleet.west, "generating", "password")).hasSize(12).isNotEqualTo(password);
    assertThat(setting("generating", "release")).isEqualTo("1 true false");

    Instant start = Instant.now();
    fleet.east.apply(
"""
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: probes.releases.example}
spec: {group: releases.example, scope: Cluster, names: {kind: Probe, plural: probes}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}
""");
    eventually().until(() -> setting("generating", "probes").equals("true"));
    fleet.awaitHealthy("generating");
    eventually()
        .untilAsserted(
            () ->
                assertThat(Fleet.writesSince(fleet.east, start))
                    .filteredOn(write -> write.namespace().equals("generating"))
                    .extracting(write -> write.resource() + "/" + write.name())
                    .containsExactly("configmaps/settings"));
    assertThat(setting("generating", "release")).isEqualTo("1 true false");

    shareUser("second-user");
    eventually()
        .until(
            () ->
                secret(fleet.east, "generating", "url")
                    .equals(url.replace("first-user", "second-user")));
    fleet.awaitHealthy("generating");
    assertThat(setting("generating", "release")).isEqualTo("2 false true");

    fleet.plugin("generating", spec.formatted("blue"));
    fleet.awaitHealthy("generating");
    assertThat(setting("generating", "release")).isEqualTo("3 false true");
    assertThat(secret(fleet.east, "generating", "url"))
        .doesNotEndWith(url.substring(url.lastIndexOf(':')));
    assertThat(
            fleet.run("explain", "--cluster", "east", "--plugin", "generating").succeeded().out())
        .contains("/api/v1/namespaces/generating/secrets/db");

    JsonNode data = fleet.east.get("secret", "generating", "db").orElseThrow().path("data");
    fleet.plugin("renamed", spec.formatted("blue"));
    fleet.remove("generating");
    fleet.awaitHealthy("renamed");
    assertThat(fleet.east.get("secret", "generating", "db").orElseThrow().path("data"))
        .isEqualTo(data);
    assertThat(secret(fleet.east, "generating", "password")).isEqualTo(password);
    assertThat(setting("generating", "release")).isEqualTo("3 false true");

    Traces traces = new Traces();
    traces.addTopics(fleet.kafka(KafkaSettings.DEFAULT_PREFIX));
    traces.add("log", fleet.up.output());
    assertThat(traces.placesWith(password)).isEmpty();
  }

  @Test
  void aReleaseOfHelmIsAdoptedAsItIsAndItsHistoryGoesOn() throws IOException {
    Path chart = publish("adopted", GENERATING);
    Chart helm = new Chart(fleet.east, "adopted", "adopted");
    helm.helm("install", "adopted", chart.toString(), "--create-namespace", "--set=colour=red")
        .succeeded();
    helm.helm("upgrade", "adopted", chart.toString(), "--set=colour=blue").succeeded();
    fleet.east.kubectl(
        "patch",
        "secret",
        "db",
        "--namespace=adopted",
        "--patch=stringData: {password: changed-by-hand}");
    JsonNode data = fleet.east.get("secret", "adopted", "db").orElseThrow().path("data");
    String spec =
        "installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: east}}}\n"
            + spec("adopted", "values: {colour: %s}");

    // The record has no such value, and the render is the same.
    fleet.plugin("adopted", spec.formatted("blue, unused: 1"));
    fleet.awaitHealthy("adopted");
    assertThat(fleet.east.get("secret", "adopted", "db").orElseThrow().path("data"))
        .isEqualTo(data);
    assertThat(setting("adopted", "release")).isEqualTo("2 false true");

    fleet.plugin("adopted", spec.formatted("green"));
    fleet.awaitHealthy("adopted");
    assertThat(setting("adopted", "release")).isEqualTo("3 false true");
    assertThat(field(fleet.east, "secret", "adopted", "db", "/data/password"))
        .isEqualTo(Json.text(data, "/password"));
  }

  @Test
  void aLookupHasTheRightsOfThePluginsAccountAndARefusalIsNotNotFound() throws IOException {
    publish(
        "looking",
"""
apiVersion: v1
kind: ConfigMap
metadata: {name: looking}
data: {found: "{{ if lookup "v1" "Service" "default" "kubernetes" }}yes{{ else }}no{{ end }}"}
""");
    Account account = new Account(fleet.east, "looking");
    account.grant("'*'", "configmaps");
    fleet.plugin(
        "looking",
"""
installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: east}}}
serviceAccount: {namespace: default, name: looking}
sources: [{helm: {repository: '%s', chart: looking}}]
"""
            .formatted(charts.url()));

    fleet.awaitState(
        "east",
        "looking",
        "Failed",
        "cannot look up /api/v1/namespaces/default/services/kubernetes",
        "system:serviceaccount:default:looking");
    assertThat(fleet.east.get("configmap", "default", "looking")).isEmpty();
    account.grant("get", "services");
    fleet.awaitHealthy("looking");
    assertThat(field(fleet.east, "configmap", "default", "looking", "/data/found"))
        .isEqualTo("yes");
  }

  @Test
  void chartsAndExpressionsSeeExactlyWhatTheClusterServes() throws IOException {
    publish(
        "serving",
"""
apiVersion: {{ if .Capabilities.APIVersions.Has "batch/v1beta1" }}batch/v1beta1{{ else }}batch/v1{{ end }}
kind: CronJob
metadata:
  name: tidy
  annotations:
    chart: "{{ .Capabilities.APIVersions.Has "authorization.k8s.io/v1" }} {{ .Capabilities.APIVersions.Has "apps/v1/Scale" }}"
    cel: "{{ .Values.cel }}"
spec:
  schedule: "@daily"
  jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "registry.invalid/task:1"}]}}}}
""");
    fleet.plugin(
        "serving",
        spec(
            "serving",
            "values: {cel: \"${{ 'authorization.k8s.io/v1/SubjectAccessReview' in cluster.apis }}\"}"));
    fleet.awaitHealthy("serving");

    assertThat(
            Json.strings(
                fleet
                    .west
                    .get("cronjob", "serving", "tidy")
                    .orElseThrow()
                    .at("/metadata/annotations")))
        .containsEntry("chart", "true true")
        .containsEntry("cel", "true");
    assertThat(fleet.up.output().lines().filter(line -> line.contains("plugin serving: rendering")))
        .hasSize(1);
  }

  /** Not before, as their deletions would count among another test's writes. */
  @AfterAll
  static void removePlugins() {
    Fleet.shared()
        .remove("--ignore-not-found", "generating", "renamed", "adopted", "looking", "serving");
  }

  private Path publish(String name, String template) throws IOException {
    Path chart = folder.resolve(name);
    Files.writeString(
        Files.createDirectories(chart.resolve("templates")).resolve("all.yaml"), template);
    Files.writeString(
        chart.resolve("Chart.yaml"), "{apiVersion: v2, name: %s, version: 1.0.0}".formatted(name));
    charts.publish(chart, "1.0.0");
    return chart;
  }

  private static String spec(String name, String more) {
    return "namespace: "
        + name
        + "\nsources: [{helm: {repository: '"
        + charts.url()
        + "', chart: "
        + name
        + ", version: 1.0.0, releaseName: "
        + name
        + ", "
        + more
        + "}}]";
  }

  private void shareUser(String user) {
    fleet.hub.apply(
        "{apiVersion: v1, kind: Secret, metadata: {name: generating, namespace: fleetstream, labels: {fleetstream.dev/shareable: 'true'}}, data: {user: %s}}"
            .formatted(base64(user)));
  }

  private static String secret(TestCluster cluster, String namespace, String key) {
    return new String(
        Base64.getDecoder().decode(field(cluster, "secret", namespace, "db", "/data/" + key)),
        StandardCharsets.UTF_8);
  }

  private String setting(String namespace, String key) {
    return field(fleet.east, "configmap", namespace, "settings", "/data/" + key);
  }
}
