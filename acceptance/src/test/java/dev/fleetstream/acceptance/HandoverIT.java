package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.helm.HelmKeys;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestCluster;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.JsonNode;

/** Objects pass between Helm, plugins and other owners. */
class HandoverIT {
  private static final String WORKLOAD =
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app, labels: {app.kubernetes.io/managed-by: its-maker}}
      spec:
        selector: {matchLabels: {app: app}}
        template:
          metadata: {labels: {app: app}}
          spec: {containers: [{name: app, image: "app:%s", env: [%s]}]}
      """;
  private static final String OTHERS =
      """
      {apiVersion: v1, kind: Service, metadata: {name: app}, spec: {selector: {app: app}, ports: [{port: 80}]}}
      ---
      apiVersion: v1
      kind: ConfigMap
      metadata: {name: app}
      data: {%s}
      """;
  private static final String SECRET =
      """
      apiVersion: v1
      kind: Secret
      metadata: {name: app}
      stringData: {given: {{ .Values.auth.password | quote }}, password: %s}
      """;
  private static final String LOOKED_UP =
      "{{ (lookup \"v1\" \"Secret\" .Release.Namespace \"app\").data.password | b64dec | quote }}";
  private static final String DROPPED =
      "{apiVersion: v1, kind: ServiceAccount, metadata: {name: dropped}}";
  private static final String DEFINITION =
      """
      apiVersion: apiextensions.k8s.io/v1
      kind: CustomResourceDefinition
      metadata: {name: "things.{{ .Release.Name }}.example.com"}
      spec:
        group: "{{ .Release.Name }}.example.com"
        scope: Namespaced
        names: {kind: Thing, plural: things, %s}
        versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]
      """;
  private static final String PASSWORD = "canary-of-the-handover";

  private static final TestChartRepository CHARTS = new TestChartRepository();
  private static final Path FIRST =
      chart(1, "{name: A, value: a}, {name: B, value: b}", "a: a, b: b", "first", DROPPED);
  private static final Path SECOND = chart(2, "{name: B, value: b}", "b: b", "second", DROPPED);
  private static final Path THIRD = chart(3, "{name: C, value: c}", "c: c", LOOKED_UP, "");

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  private static Path chart(int version, String env, String data, String password, String more) {
    return HelmUser.chart(
        "app",
        version + ".0.0",
        "values.yaml",
        "{auth: {password: default}, onlyDefault: kept}",
        "templates/workload.yaml",
        WORKLOAD.formatted(version, env),
        "templates/others.yaml",
        "# Two objects.\n" + OTHERS.formatted(data),
        "templates/secret.yaml",
        SECRET.formatted(password),
        "templates/definition.yaml",
        DEFINITION.formatted(version == 1 ? "shortNames: [th]" : ""),
        "templates/more.yaml",
        more.isEmpty() ? "" : "# One object.\n" + more);
  }

  @BeforeAll
  static void publish() {
    CHARTS.publish(FIRST, "1.0.0");
    CHARTS.publish(SECOND, "2.0.0");
  }

  @AfterAll
  static void noTopicHasASecretValueOrARecord() {
    Traces traces = new Traces();
    traces.addTopics(Fleet.shared().kafka(KafkaSettings.DEFAULT_PREFIX));
    assertThat(traces.placesWith("sh.helm.release.v1.")).isNotEmpty();
    assertThat(traces.placesWith(PASSWORD)).isEmpty();
    // How each of Helm's records starts: gzip's header, twice in base64.
    assertThat(traces.placesWith("SDRzSUFBQUFBQUF")).isEmpty();
    CHARTS.close();
  }

  @SideBySide
  @ParameterizedTest
  @EnumSource
  void aReleaseIsAdoptedUnchangedAndHandedBack(HelmUser.Version version) {
    String name = "handed-" + version.name().toLowerCase(Locale.ROOT);
    HelmUser helm = new HelmUser(fleet, version, name);
    String definition = "crd/things." + name + ".example.com";
    List<String> objects =
        List.of(
            "deployment/app",
            "service/app",
            "configmap/app",
            "secret/app",
            "serviceaccount/dropped",
            definition);
    helm.install(FIRST, "--set=auth.password=" + PASSWORD);
    fleet.hub.apply(
        "---\n{apiVersion: v1, kind: Secret, metadata: {name: %s, namespace: fleetstream, labels: {fleetstream.dev/shareable: 'true'}}, stringData: {password: %s}}"
            .formatted(name, PASSWORD));
    String values =
        "valuesFrom: [{secret: %s, key: password, path: auth.password}]".formatted(name);
    eventually().until(() -> helm.live("deployment/app").at("/status/readyReplicas").asInt(0) == 1);
    List<JsonNode> installed = helm.contents(objects);

    helm.plugin(CHARTS, "app", "1.0.0", values);
    assertThat(helm.contents(objects)).isEqualTo(installed);
    assertThat(objects).allMatch(object -> Ownership.isOurs(helm.live(object)));
    assertThat(helm.history()).containsExactly("1 deployed app-1.0.0");

    helm.plugin(CHARTS, "app", "2.0.0", values);
    assertThat(env(helm)).containsExactly("B");
    assertThat(helm.live("configmap/app").path("data").propertyNames()).containsExactly("b");
    assertThat(helm.live(definition).at("/spec/names").has("shortNames")).isFalse();
    assertThat(Json.text(helm.live("deployment/app"), HelmKeys.LABEL.toString())).isEqualTo("Helm");

    List<JsonNode> upgraded = helm.contents(objects);
    fleet.run("plugin", "release", name, "--to-helm").succeeded();
    assertThat(helm.contents(objects)).isEqualTo(upgraded);
    assertThat(objects)
        .allSatisfy(
            object -> assertThat(helm.live(object).toString()).doesNotContain("fleetstream"));
    assertThat(helm.run("list")).contains(name, "deployed", "app-2.0.0");
    assertThat(helm.history()).containsExactly("1 superseded app-1.0.0", "2 deployed app-2.0.0");
    eventually()
        .untilAsserted(
            () ->
                assertThat(audit(name))
                    .contains(
                        "RecordRelease Created sh.helm.release.v1." + name + ".v2",
                        "RecordRelease Configured sh.helm.release.v1." + name + ".v1",
                        "Release Configured dropped"));

    assertThat(helm.run("get", "values", name, "--all")).contains("onlyDefault: kept");
    helm.upgrade(THIRD);
    assertThat(env(helm)).containsExactly("C");
    assertThat(helm.live("configmap/app").path("data").propertyNames()).containsExactly("c");
    assertThat(Json.strings(helm.live("secret/app").path("data")))
        .isEqualTo(Map.of("password", Fleet.base64("second"), "given", Fleet.base64(PASSWORD)));
    assertThat(helm.find("serviceaccount/dropped")).isEmpty();

    helm.run("uninstall", name);
    eventually().until(() -> objects.stream().allMatch(object -> helm.find(object).isEmpty()));
  }

  @SideBySide
  @Test
  void helmGetsAReleaseThatItNeverHadWithItsHooksAndWithoutWhatAnotherPluginShares() {
    String shared = "{apiVersion: v1, kind: ConfigMap, metadata: {name: shared, namespace: fresh}}";
    String hook =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: hook, annotations: {helm.sh/hook: 'pre-install,post-delete'}}}";
    CHARTS.publish(
        HelmUser.chart(
            "fresh",
            "1.0.0",
            "templates/all.yaml",
            String.join("\n---\n", WORKLOAD.formatted(1, ""), shared, hook)),
        "1.0.0");
    HelmUser helm = new HelmUser(fleet, HelmUser.Version.HELM4, "fresh");
    helm.plugin(CHARTS, "fresh", "1.0.0", "");
    try (Addon other = new Addon(fleet, "fresh-too").text("---\n" + shared).spec("").healthy()) {
      JsonNode generation = helm.live("deployment/app").at("/metadata/generation");
      JsonNode firstHook = helm.live("configmap/hook").at("/metadata/uid");
      fleet.run("plugin", "release", other.name(), "--to-helm").failedSaying("has no Helm source");
      fleet.run("plugin", "release", "fresh", "--to-helm").succeeded();

      JsonNode workload = helm.live("deployment/app");
      assertThat(workload.at("/metadata/generation")).isEqualTo(generation);
      assertThat(HelmKeys.releaseOf(workload)).isEqualTo("fresh");
      assertThat(Json.text(workload, HelmKeys.LABEL.toString())).isEqualTo("Helm");
      assertThat(helm.history()).containsExactly("1 deployed fresh-1.0.0");
      assertThat(helm.live("namespace/fresh").toString()).doesNotContain("fleetstream");

      JsonNode kept = helm.live("configmap/shared");
      helm.run("uninstall", "fresh");
      assertThat(helm.find("deployment/app")).isEmpty();
      assertThat(helm.live("configmap/hook").at("/metadata/uid")).isNotEqualTo(firstHook);
      assertThat(helm.live("configmap/shared").at("/metadata/uid"))
          .isEqualTo(kept.at("/metadata/uid"));
      assertThat(Ownership.isOurs(kept)).isTrue();
    }
  }

  @SideBySide
  @ParameterizedTest
  @ValueSource(strings = {"released", "orphaned"})
  void theNextOwnerAppliesOtherValuesWithNoConflict(String name) {
    HelmUser user = new HelmUser(fleet, HelmUser.Version.HELM4, name);
    List<String> objects = List.of("deployment/app", "service/app", "configmap/app");
    Addon addon =
        new Addon(fleet, name).text(WORKLOAD.formatted(1, "") + "---\n" + OTHERS.formatted("k: a"));
    addon
        .spec("namespace: " + name + (name.equals("orphaned") ? "\ndeletionPolicy: Orphan" : ""))
        .healthy();
    List<JsonNode> before = user.contents(objects);

    if (name.equals("released")) {
      fleet.run("plugin", "release", name).succeeded();
      assertThat(objects)
          .allSatisfy(
              object -> assertThat(user.live(object).toString()).doesNotContain("fleetstream"));
    } else {
      addon.remove();
      assertThat(objects)
          .map(user::live)
          .allSatisfy(
              object -> {
                assertThat(object.at("/metadata/labels").has(WellKnownKeys.MANAGED)).isTrue();
                assertThat(object.at("/metadata/managedFields").toString())
                    .doesNotContain("fleetstream");
              });
    }
    assertThat(user.contents(objects)).isEqualTo(before);
    eventually()
        .untilAsserted(
            () -> assertThat(audit(name)).filteredOn("Release Configured app"::equals).hasSize(3));

    String next = WORKLOAD.formatted(2, "") + "---\n" + OTHERS.formatted("k: b");
    east.kubectl(
        "apply",
        "--server-side",
        "--field-manager=next",
        "-n",
        name,
        "-f",
        Product.file(name + ".yaml", next));
    assertThat(Json.text(user.live("configmap/app"), "/data/k")).isEqualTo("b");
    east.kubectl("delete", "namespace", name, "--wait=false");
  }

  private static List<String> env(HelmUser helm) {
    return helm.live("deployment/app")
        .at("/spec/template/spec/containers/0/env")
        .valueStream()
        .map(item -> Json.text(item, "/name"))
        .toList();
  }

  private List<String> audit(String plugin) {
    return fleet.audit("east", plugin).stream()
        .map(
            record ->
                Json.text(record, "/action")
                    + " "
                    + Json.text(record, "/outcome")
                    + " "
                    + Json.text(record, "/object/name"))
        .toList();
  }
}
