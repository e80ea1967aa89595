package dev.fleetstream.access.hub;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.node.ObjectNode;

class HubSetupTest {
  private static final TestCluster HUB = TestClusters.shared("hub").cluster("hub");
  private static final ApiClient CLIENT = new ApiClient(Kubeconfig.own(HUB.kubeconfig(), null));
  private static final String SOURCE = "sources: [{configMap: {namespace: a, name: b}}]";

  @BeforeAll
  static void install() {
    HubSetup.installDefinitions(CLIENT);
  }

  private static ObjectNode tryOut(FleetKind kind, String spec) {
    String yaml =
        "apiVersion: %s\nkind: %s\nmetadata: {name: x}\n%s"
            .formatted(
                FleetKind.API_VERSION,
                kind.kind(),
                spec == null ? "" : "spec: {" + spec.replace("SOURCE", SOURCE) + "}");
    return Futures.await(
        CLIENT.apply(
            ApiPath.of(kind).named("x"),
            ManifestReader.read("test", yaml.getBytes(UTF_8)).get(0),
            ApiClient.Option.DRY_RUN));
  }

  @Test
  void racingProcessesGetOneKeyAndARestartWritesNothing() {
    ObjectNode secret =
        Json.parseObject("{\"apiVersion\":\"v1\",\"kind\":\"Secret\",\"data\":{\"a\":\"eA==\"}}");
    Executor ownThread = task -> new Thread(task).start();
    List<CompletableFuture<ObjectNode>> racers =
        IntStream.range(0, 4)
            .mapToObj(
                i ->
                    CompletableFuture.supplyAsync(
                        () -> Sealing.loadOrCreate(CLIENT).seal(secret, false), ownThread))
            .toList();
    assertThat(racers.stream().map(CompletableFuture::join).distinct()).hasSize(1);
    Instant restart = Instant.now();

    HubSetup.installDefinitions(CLIENT);
    Sealing.loadOrCreate(CLIENT);

    await()
        .during(Duration.ofMillis(300))
        .until(
            () ->
                HUB.writesBy("fleetstream/").stream()
                    .noneMatch(write -> write.time().isAfter(restart)));
    assertThat(HUB.writesBy("fleetstream/"))
        .extracting(AuditedWrite::name)
        .contains(KeySecret.NAME);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          CLUSTER |                                                             | spec is required
          CLUSTER | connection: {}                                              | exactly one
          CLUSTER | connection: {hub: false}                                    | exactly one
          CLUSTER | connection: {hub: true, kubeconfigSecret: {namespace: a, name: b}} | exactly one
          CLUSTER | connection: {hub: true}, plugins: [{name: a}, {name: a}]    | uplicate
          PLUGIN  |                                                             | spec is required
          PLUGIN  | resources: []                                               | at least one
          PLUGIN  | sources: [{template: true}]                                 | exactly one
          PLUGIN  | SOURCE, namespce: a                                         | namespce
          PLUGIN  | SOURCE, namespace: A                                        | should match
          PLUGIN  | SOURCE, adoption: Maybe                                     | Unsupported value
          PLUGIN  | SOURCE, installStrategy: {type: Selector}                   | go together
          PLUGIN  | SOURCE, installStrategy: {clusterSelector: {}}              | go together
          PLUGIN  | SOURCE, patches: [{target: {}}]                             | exactly one
          PLUGIN  | SOURCE, drift: {ignore: [{kind: Role}]}                     | paths or managers
          PLUGIN  | SOURCE, drift: {ignore: [{paths: [spec.replicas]}]}         | JSON Pointer
          PLUGIN  | hooks: [{name: a, target: {apiVersion: v1, kind: Pod}}]     | set merge
          PLUGIN  | hooks: [{name: a, target: {apiVersion: v1, kind: Pod}, merge: {}, resources: []}] | only one
          PLUGIN  | hooks: [{name: a, target: {apiVersion: v1, kind: Secret}, merge: {}, admission: true}] | Pod target
          PLUGIN  | hooks: [{name: a, target: {apiVersion: v1, kind: Pod}, merge: {}, replacePods: OneAtATime}] | needs admission
          PLUGIN  | SOURCE, overrides: [{parameters: {}, clusterSelector: {matchExpressions: [{key: a, operator: In}]}}] | need values
          """)
  void theServerRefusesAnInvalidSpec(FleetKind kind, String spec, String message) {
    assertThatThrownBy(() -> tryOut(kind, spec))
        .isInstanceOf(StatusException.class)
        .hasMessageContaining(message);
  }

  @Test
  void theServerKeepsFreeFormFields() {
    String kept = "{deep: [{k: 1}]}";
    ObjectNode plugin =
        tryOut(
            FleetKind.PLUGIN,
            """
            installStrategy: {type: Selector, clusterSelector: {}}, parameters: KEPT,
              overrides: [{clusterSelector: {}, parameters: KEPT}],
              resources: [{apiVersion: v1, kind: A, metadata: {name: "${{ a }}"}, spec: KEPT}],
              patches: [{target: {}, merge: KEPT}, {target: {}, jsonPatch: [{op: add, path: /a, value: KEPT}]}]
            """
                .strip()
                .replace("KEPT", kept));
    ObjectNode cluster =
        tryOut(
            FleetKind.CLUSTER,
            "connection: {hub: true}, plugins: [{name: a, parameters: " + kept + "}]");

    assertThat(plugin.path("spec").findValues("deep"))
        .hasSize(5)
        .containsOnly(Json.parse("[{\"k\":1}]"));
    assertThat(cluster.path("spec").findValues("deep")).hasSize(1);
  }
}
