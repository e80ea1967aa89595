package dev.fleetstream.cli.replay;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.params.provider.Arguments.arguments;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

/** Each spec also goes to a real hub, which has to agree. */
class SpecValidatorTest {
  private static final TestCluster hub = TestClusters.shared("hub", "east").cluster("hub");
  private static final String CONTENT =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m}}], ";
  private static final String HOOK = "{name: h, target: {apiVersion: v1, kind: Pod}, merge: {}}";
  private static final String WAVE = "rollout: {waves: [{name: w, clusterSelector: {}, %s}]}";

  @TempDir Path folder;

  @BeforeAll
  static void installDefinitions() {
    BlockingClient.hub(new ApiClient(Kubeconfig.own(hub.kubeconfig(), null))).prepareAsHub();
  }

  static Stream<Arguments> invalid() {
    return Stream.of(
        plugin("pause: true", "spec.pause is unknown. Use adoptFrom, adoption,"),
        plugin("paused: 1", "spec.paused: integer found, boolean expected"),
        plugin("adoption: Sometimes", "spec.adoption: "),
        plugin("maxRemovals: -1", "spec.maxRemovals: "),
        plugin("maxRemovals: 3000000000", "spec.maxRemovals: must have a maximum"),
        plugin("maxPrune: 3000000000", "spec.maxPrune: must have a maximum"),
        plugin("namespace: \"db\\n\"", "spec.namespace: "),
        plugin("images: [{from: '', to: b}]", "spec.images[0].from: "),
        plugin("images: [{from: a}]", "spec.images[0].to is required"),
        plugin("dependsOn: [" + "a, ".repeat(64) + "a]", "spec.dependsOn: must have at most 64"),
        plugin(
            WAVE.formatted("maxConcurrent: 1000001"),
            "spec.rollout.waves[0].maxConcurrent: must have a maximum"),
        plugin(WAVE.formatted("maxConcurrent: true"), "spec.rollout.waves[0].maxConcurrent: "),
        plugin(WAVE.formatted("maxConcurrent: half"), "spec.rollout.waves[0].maxConcurrent: "),
        plugin(
            "overrides: [{clusterSelector: {matchLabel: {}}, parameters: {}}]",
            "spec.overrides[0].clusterSelector.matchLabel is unknown"),
        plugin(
            "hooks: [" + HOOK + ", " + HOOK + "]",
            "spec.hooks[1]: an earlier item has the name \"h\" too"),
        plugin("maxPrune: 101%", "spec: maxPrune must be"),
        plugin("installStrategy: {type: Selector}", "spec.installStrategy: type: Selector and"),
        plugin("patches: [{target: {}, remove: true}]", "spec.patches[0]: remove needs a target"),
        plugin(
            "drift: {ignore: [{paths: [spec.replicas]}]}",
            "spec.drift.ignore[0]: a path is a JSON Pointer"),
        arguments(FleetKind.PLUGIN, "{}", "spec: a plugin needs at least one of"),
        arguments(FleetKind.CLUSTER, "null", "spec is required"),
        arguments(
            FleetKind.CLUSTER,
            "{connection: {hub: true, agent: true}}",
            "spec.connection: set exactly one of"));
  }

  static Stream<Arguments> valid() {
    return Stream.of(
        plugin("paused: null, parameters: {any: [null, {x-thing: null}]}, maxPrune: 0", ""),
        plugin("hooks: [" + HOOK + "], patches: [{target: {namespace: db}, remove: true}]", ""),
        plugin(WAVE.formatted("maxConcurrent: 10%, soak: 1h30m") + ", maxPrune: 100%", ""),
        plugin(
            "installStrategy: {type: Selector, clusterSelector: {matchExpressions: [{key: a, operator: Exists}]}}",
            ""),
        plugin(
            "sources: [{url: {address: 'https://example.com/a.yaml'}}], drift: {ignore: [{paths: [/spec]}]}",
            ""),
        arguments(
            FleetKind.CLUSTER, "{connection: {hub: true}, plugins: [{name: a}, {name: b}]}", ""));
  }

  @ParameterizedTest
  @MethodSource("invalid")
  void whatTheHubRefusesIsRefusedWithItsField(FleetKind kind, String spec, String message) {
    assertThat(violations(kind, spec)).singleElement().asString().startsWith(message);
    assertThatThrownBy(() -> dryRun(resource(kind, spec))).hasMessageContaining("spec");
  }

  @ParameterizedTest
  @MethodSource("valid")
  void whatTheHubAcceptsIsAccepted(FleetKind kind, String spec) throws IOException {
    assertThat(violations(kind, spec)).isEmpty();
    assertThat(dryRun(resource(kind, spec))).contains("creationTimestamp");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      {metadata: {name: v, lables: {a: b}}}         | metadata.lables is unknown
      {metadata: {name: v, labels: {a: two words}}} | metadata.labels.a:
      {metadata: {name: v, labels: {a b: c}}}       | metadata.labels.a b:
      {metadata: {name: v, annotations: {a: 1}}}    | metadata.annotations.a: 1 is not text
      {status: {foo: 1}}                            | status.foo is unknown
      {foo: 1}                                      | foo is unknown
      """)
  void aMistakeBesideTheSpecIsRefusedToo(String fields, String message) {
    ObjectNode resource = resource(FleetKind.PLUGIN, "{" + CONTENT + "}");
    assertThat(new SpecValidator(FleetKind.PLUGIN).admit(resource)).isEmpty();
    resource.setAll(ManifestReader.readMap("the test", fields.getBytes(UTF_8)));

    assertThat(new SpecValidator(FleetKind.PLUGIN).admit(resource))
        .singleElement()
        .asString()
        .startsWith(message);
    assertThatThrownBy(() -> dryRun(resource)).hasMessageContaining("kubectl create");
  }

  @Test
  void aSpecLosesTheNullsThatTheHubDrops() throws IOException {
    ObjectNode resource =
        resource(
            FleetKind.PLUGIN,
            "{"
                + CONTENT
                + "parameters: {a: null}, installStrategy: {type: Selector, clusterSelector: {matchLabels: {a: null}}}}");
    ObjectNode stored = Json.parseObject(dryRun(resource));

    assertThat(new SpecValidator(FleetKind.PLUGIN).admit(resource)).isEmpty();
    assertThat(resource.get("spec")).isEqualTo(stored.get("spec"));
  }

  private static Arguments plugin(String fields, String message) {
    return arguments(FleetKind.PLUGIN, "{" + CONTENT + fields + "}", message);
  }

  private static List<String> violations(FleetKind kind, String spec) {
    return new SpecValidator(kind).admit(resource(kind, spec));
  }

  private String dryRun(ObjectNode resource) throws IOException {
    Path file = Files.writeString(folder.resolve("resource.json"), Json.write(resource));
    return hub.kubectl("create", "--dry-run=server", "-o", "json", "-f", file.toString());
  }

  private static ObjectNode resource(FleetKind kind, String spec) {
    String yaml =
        "apiVersion: %s\nkind: %s\nmetadata: {name: validated}\nspec: %s"
            .formatted(FleetKind.API_VERSION, kind.kind(), spec);
    return ManifestReader.readMap("the test", yaml.getBytes(UTF_8));
  }
}
