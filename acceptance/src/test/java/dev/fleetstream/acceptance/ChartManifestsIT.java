package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestChartRepository;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** What Helm lets pass in a chart: copies of one CRD, unknown fields, and items with one key. */
class ChartManifestsIT {
  private static final String UNTIDY =
      """
      apiVersion: apps/v1
      kind: Deployment
      metadata: {name: app}
      spec:
        selector: {matchLabels: {app: app}}
        template:
          metadata: {labels: {app: app}}
          spec:
            containers:
              - name: app
                image: "app:%s"
                colour: red
                shape: round
                env: [%s]
                ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 80}]
      ---
      apiVersion: batch/v1
      kind: Job
      metadata: {name: once}
      spec:
        template:
          spec:
            restartPolicy: Never
            containers: [{name: job, image: job, env: [{name: A, value: "1"}, {name: A, value: "2"}]}]
      """;
  private static final String TWICE =
      "{name: A, value: a}, {name: B, value: $(A)}, {name: A, value: $(A)a}";
  private static final String TEMPLATE = "/spec/template";
  private static final String ENV = TEMPLATE + "/spec/containers/0/env";

  private static final TestChartRepository CHARTS = new TestChartRepository();
  private static final Path FIRST = untidy(1, TWICE);

  private final Fleet fleet = Fleet.shared();

  private static Path untidy(int version, String env) {
    return HelmUser.chart(
        "untidy", version + ".0.0", "templates/all.yaml", UNTIDY.formatted(version, env));
  }

  @BeforeAll
  static void publish() {
    CHARTS.publish(FIRST, "1.0.0");
    CHARTS.publish(untidy(2, TWICE.replace("$(A)a", "b")), "2.0.0");
    CHARTS.publish(untidy(3, "{name: B, value: b}"), "3.0.0");
  }

  @AfterAll
  static void stop() {
    CHARTS.close();
  }

  @SideBySide
  @Test
  void whatHelm3InstallsWithAWarningIsInstalledAndAdoptedAlike() {
    HelmUser theirs = user("untidy-adopted");
    HelmUser ours = user("untidy");
    List<String> objects = List.of("deployment/app", "job/once");
    theirs.install(FIRST);
    ours.plugin(CHARTS, "untidy", "1.0.0", "");
    JsonNode template = theirs.live("deployment/app").at(TEMPLATE);
    assertThat(ours.live("deployment/app").at(TEMPLATE)).isEqualTo(template);
    fleet.awaitState(
        "east",
        "untidy",
        "Healthy",
        "Deployment untidy/app",
        "[name=\"A\"] more than once",
        "colour is left out");

    List<JsonNode> installed = theirs.contents(objects);
    theirs.plugin(CHARTS, "untidy", "1.0.0", "");
    assertThat(theirs.contents(objects)).isEqualTo(installed);

    fleet.east.kubectl(
        "patch",
        "deployment/app",
        "-n=untidy",
        "--type=json",
        "-p",
        "[{op: replace, path: " + ENV + "/2/value, value: edited}]");
    eventually()
        .untilAsserted(
            () -> assertThat(ours.live("deployment/app").at(TEMPLATE)).isEqualTo(template));

    int generation = theirs.live("deployment/app").at("/metadata/generation").asInt();
    theirs.plugin(CHARTS, "untidy", "2.0.0", "");
    assertThat(theirs.live("deployment/app").at(ENV).findValuesAsString("value"))
        .containsExactly("a", "$(A)", "b");
    assertThat(theirs.live("deployment/app").at("/metadata/generation").asInt())
        .isEqualTo(generation + 1);
    theirs.plugin(CHARTS, "untidy", "3.0.0", "");
    assertThat(theirs.live("deployment/app").at(ENV).findValuesAsString("name"))
        .containsExactly("B");
    fleet.remove("untidy-adopted");

    fleet.run("plugin", "release", "untidy", "--to-helm").succeeded();
    HelmUser helm4 = new HelmUser(fleet, HelmUser.Version.HELM4, "untidy");
    helm4.run("upgrade", "untidy", FIRST.toString(), "--disable-openapi-validation");
    assertThat(ours.live("deployment/app").at(TEMPLATE)).isEqualTo(template);
    helm4.run("uninstall", "untidy");
  }

  @SideBySide
  @Test
  void plainManifestsStayStrict() {
    try (Addon addon = new Addon(fleet, "strict").text(UNTIDY.formatted(1, TWICE))) {
      addon.spec("namespace: strict").is("Failed", "failed to create typed patch object");
      assertThat(user("strict").find("deployment/app")).isEmpty();
      assertThat(user("strict").find("job/once")).isEmpty();
    }
  }

  @SideBySide
  @Test
  void aDefinitionFollowsTheChartThatBroughtItAndOnlyForwards() {
    String group = "shared.example.com";
    publish("routes", "1.0.0", group, "first");
    publish("routes", "1.1.0", group, "upgraded");
    publish("guest", "9.0.0", group, "second");
    HelmUser owner = user("routes");
    owner.plugin(CHARTS, "routes", "1.0.0", "");
    user("guest").plugin(CHARTS, "guest", "9.0.0", "");
    fleet.awaitState(
        "east", "guest", "Healthy", "is that of the chart routes@1.0.0, and is left as it is");
    assertThat(description(group)).isEqualTo("first");

    owner.plugin(CHARTS, "routes", "1.1.0", "");
    assertThat(description(group)).isEqualTo("upgraded");
    owner.plugin(CHARTS, "routes", "1.0.0", "");
    fleet.awaitState("east", "routes", "Healthy", "routes@1.1.0");
    fleet.remove("routes");
    fleet.awaitHealthy("guest");
    assertThat(description(group)).isEqualTo("upgraded");
    assertThat(definition(group).at("/metadata/generation").asInt()).isEqualTo(2);
    fleet.remove("guest");
    fleet.east.kubectl("delete", "crd", "routes." + group);
  }

  @SideBySide
  @Test
  void ofTheCopiesInSubchartsHelmsChoiceCounts() {
    String group = "parent.example.com";
    Path chart =
        HelmUser.chart(
            "parent",
            "1.0.0",
            "charts/a/Chart.yaml",
            "{apiVersion: v2, name: a, version: 1.0.0}",
            "charts/a/crds/routes.yaml",
            crd(group, "first"),
            "charts/b/Chart.yaml",
            "{apiVersion: v2, name: b, version: 1.0.0}",
            "charts/b/crds/routes.yaml",
            crd(group, "second"));
    CHARTS.publish(chart, "1.0.0");
    user("parent").plugin(CHARTS, "parent", "1.0.0", "");
    assertThat(description(group)).isEqualTo("first");
    fleet.remove("parent");
    fleet.east.kubectl("delete", "crd", "routes." + group);
  }

  @SideBySide
  @Test
  void anothersDefinitionIsLeftAsItIsUntilItGoes() {
    String group = "provided.example.com";
    fleet.east.kubectl(
        "create",
        "--field-manager=provider",
        "-f",
        Product.file("provided.yaml", crd(group, "theirs")));
    publish("provided", "1.0.0", group, "ours");
    user("provided").plugin(CHARTS, "provided", "1.0.0", "");
    fleet.awaitState("east", "provided", "Healthy", "managed by provider, and is left as it is");
    assertThat(description(group)).isEqualTo("theirs");
    assertThat(definition(group).toString()).doesNotContain("fleetstream");

    fleet.east.kubectl("delete", "crd", "routes." + group, "--wait=false");
    eventually()
        .ignoreExceptions()
        .untilAsserted(() -> assertThat(description(group)).isEqualTo("ours"));
    fleet.remove("provided");
    fleet.east.kubectl("delete", "crd", "routes." + group);
  }

  @SideBySide
  @Test
  void aDefinitionThatHelmCreatedIsAdoptedWithItsReleaseAndThenUpgraded() {
    String group = "adopted.example.com";
    HelmUser helm = user("adopted-crd");
    helm.install(publish("adopted", "1.0.0", group, "first"));
    publish("adopted", "2.0.0", group, "second");
    helm.plugin(CHARTS, "adopted", "2.0.0", "");
    fleet.awaitState("east", "adopted-crd", "Healthy", "managed by helm, and is left as it is");
    assertThat(description(group)).isEqualTo("first");

    helm.plugin(CHARTS, "adopted", "1.0.0", "");
    helm.plugin(CHARTS, "adopted", "2.0.0", "");
    assertThat(description(group)).isEqualTo("second");
    fleet.remove("adopted-crd");
    fleet.east.kubectl("delete", "crd", "routes." + group);
  }

  private HelmUser user(String release) {
    return new HelmUser(fleet, HelmUser.Version.HELM3, release);
  }

  private static Path publish(String chart, String version, String group, String description) {
    Path folder =
        HelmUser.chart(
            chart,
            version,
            "crds/routes.yaml",
            crd(group, description),
            "templates/map.yaml",
            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: map}");
    CHARTS.publish(folder, version);
    return folder;
  }

  private static String crd(String group, String description) {
    return Addon.input("36-shared-crd")
        .replace("example.com", group)
        .replace("description: first", "description: " + description);
  }

  private JsonNode definition(String group) {
    return fleet.east.get("crd", null, "routes." + group).orElseThrow();
  }

  private String description(String group) {
    return Json.text(definition(group), "/spec/versions/0/schema/openAPIV3Schema/description");
  }
}
