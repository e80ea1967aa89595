package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * One "up" with a hub and a member of its own, whose data comes back from backups or loses its end.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@ExtendWith(UntilAFailure.class)
@Order(1)
@OwnServers
class RecoveryIT {
  private final Path folder = Product.SCRATCH.resolve("recovery");
  private final Path data = folder.resolve("data");
  private final String port = Product.freePort();
  private Site hub;
  private TestCluster member;
  private Daemon up;

  @BeforeAll
  void startServers() {
    hub = new Site("recovery-hub", KubeBinaries.locate(System.err::println), folder.resolve("hub"));
    member = TestClusters.shared("recovery").cluster("recovery");
    start();
  }

  @AfterAll
  void stop() {
    up.kill();
    member.stop();
    hub.close();
  }

  @Test
  @Order(1)
  void aMalformedManifestBesideAPodHookFailsItsPluginAloneOnANewCluster() {
    plugin("malformed", "sources: [{configMap: {namespace: fleetstream, name: malformed}}]");
    hub.cluster()
        .apply(
            "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: malformed, namespace: fleetstream}, binaryData: {a.yaml: '%s'}}"
                .formatted(Fleet.base64(Addon.input("44-malformed-template"))));
    plugin(
        "hook",
        "hooks: [{name: h, target: {apiVersion: v1, kind: Pod}, merge: {metadata: {labels: {a: b}}}}]");
    maps("app", "1", "kept", "dropped");

    run(
        "cluster",
        "add",
        "member",
        "--from-context",
        member.name(),
        "--from-kubeconfig",
        member.kubeconfig().toString());

    awaitState(
        "malformed", "Failed: Deployment default/bad", "spec.template.metadata must be a map");
    awaitState("hook", "Healthy");
    awaitState("app", "Healthy");
    hub.cluster().kubectl("delete", "fleetplugin", "malformed", "hook");
  }

  @Test
  @Order(2)
  void anOldDataFolderWritesNothingThatIsPast() throws InterruptedException {
    maps("revoked", "1", "revoked");
    awaitState("revoked", "Healthy");
    up.stop();
    Product.copy(data, folder.resolve("backup"));
    start();
    maps("app", "2", "kept", "new");
    maps("app", "3", "kept", "new");
    hub.cluster().kubectl("delete", "fleetplugin", "revoked");
    eventually()
        .until(
            () ->
                value("dropped").equals("absent") && pluginStatus("app", "healthy").equals("1/1"));
    up.stop();

    Product.copy(folder.resolve("backup"), data);
    Instant restored = Instant.now();
    Map<String, String> before = versions();
    start();
    awaitState("revoked", "none");
    awaitState("app", "Healthy");
    Fleet.pause(2);

    assertThat(versions()).as("after %s", Fleet.changedSince(member, restored)).isEqualTo(before);
    assertThat(pluginStatus("app", "revision")).isEqualTo("3");
  }

  @Test
  @Order(3)
  void aDataFolderFromTheMiddleOfARolloutDoesNotFinishIt() throws InterruptedException {
    maps("gone", "1", IntStream.range(0, 200).mapToObj(i -> "gone-" + i).toArray(String[]::new));
    eventually().pollInterval(Duration.ofMillis(10)).until(() -> gone() > 0);
    up.kill();
    Product.copy(data, folder.resolve("backup"));
    start();
    awaitState("gone", "Healthy");
    hub.cluster().kubectl("delete", "fleetplugin", "gone");
    assertThat(gone()).isZero();
    up.stop();

    Product.copy(folder.resolve("backup"), data);
    Instant restored = Instant.now();
    start();
    awaitState("gone", "none");
    awaitState("app", "Healthy");
    Fleet.pause(2);

    assertThat(Fleet.changedSince(member, restored)).noneMatch(write -> write.contains("gone-"));
  }

  private long gone() {
    return member
        .kubectl("get", "configmaps", "-n", "default", "-o", "name")
        .lines()
        .filter(name -> name.contains("gone-"))
        .count();
  }

  @Test
  @Order(4)
  void aRestoredHubTakesNothingAwayOrBackUntilThatIsApproved() throws InterruptedException {
    Path backup = hub.backUp();
    maps("app", "4", "kept", "new");
    maps("newer", "1", "newer");
    eventually().until(() -> value("kept").equals("4") && value("newer").equals("1"));
    Map<String, String> before = versions();

    hub.restore(backup);
    awaitState("newer", "Held", "restored from a backup");
    awaitState("app", "Held", "restored from a backup");
    eventually()
        .until(
            () ->
                !pluginStatus("app", "heldRemovals/id").isEmpty()
                    && !Fleet.field(
                            hub.cluster(),
                            "fleetcluster",
                            null,
                            "member",
                            "/status/heldRemovals/newer")
                        .isEmpty());
    Fleet.pause(5);
    assertThat(versions()).isEqualTo(before);

    run("approve", "newer", "--removals");
    run("approve", "app", "--removals");
    eventually().until(() -> value("kept").equals("3") && value("newer").equals("absent"));
  }

  @Test
  @Order(5)
  void afterAPowerCutHasTakenTheLastCommandsTheFleetConvergesAndTheAuditShowsTheGap()
      throws Exception {
    String[] names = IntStream.range(0, 300).mapToObj(i -> "cut-" + i).toArray(String[]::new);
    maps("cut", "1", names);
    eventually().pollInterval(Duration.ofMillis(10)).until(() -> value("cut-1").equals("1"));
    up.kill();
    LogTails.cutCommands(data.resolve("kafka"));

    start();
    maps("cut", "2", names);

    eventually()
        .atMost(Duration.ofMinutes(3))
        .until(() -> state("cut").startsWith("Healthy") && value("cut-99").equals("2"));
    assertThat(member.kubectl("get", "configmaps", "-o=jsonpath={.items[*].data.k}").split(" "))
        .filteredOn("2"::equals)
        .hasSize(names.length);
    assertThat(run("audit", "--plugin", "cut", "-o", "json")).contains("\"uncertain\":true");
    assertThat(run("audit", "verify")).contains("intact");
  }

  private void start() {
    up = Daemon.start(environment(), port, "up", "--data-dir", data.toString(), "--partitions=1");
    up.awaitReady();
  }

  private Map<String, String> environment() {
    return Map.of(
        "KUBECONFIG",
        hub.cluster().kubeconfig().toString(),
        "FLEETSTREAM_SERVER",
        "http://127.0.0.1:" + port);
  }

  private String run(String... arguments) {
    return Product.run(environment(), arguments).succeeded().out();
  }

  private void maps(String plugin, String value, String... names) {
    plugin(
        plugin,
        Stream.of(names)
            .map(
                name ->
                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: '%s'}}"
                        .formatted(name, value))
            .collect(joining(", ", "resources: [", "]")));
  }

  private void plugin(String name, String spec) {
    hub.cluster()
        .apply(
            "---\n{apiVersion: fleetstream.dev/v1alpha1, kind: FleetPlugin, metadata: {name: %s}, spec: {installStrategy: {type: Selector, clusterSelector: {}}, %s}}"
                .formatted(name, spec));
  }

  private void awaitState(String plugin, String... words) {
    eventually()
        .untilAsserted(() -> assertThat(state(plugin)).startsWith(words[0]).contains(words));
  }

  private String state(String plugin) throws IOException, InterruptedException {
    return up.state("member", plugin);
  }

  private String pluginStatus(String plugin, String field) {
    return Fleet.field(hub.cluster(), "fleetplugin", null, plugin, "/status/" + field);
  }

  private String value(String name) {
    return Fleet.field(member, "configmap", "default", name, "/data/k");
  }

  /** The resourceVersion of each ConfigMap that a plugin has had. */
  private Map<String, String> versions() {
    return Stream.of("kept", "new", "dropped", "revoked", "newer")
        .collect(
            Collectors.toMap(
                name -> name,
                name ->
                    Fleet.field(
                        member, "configmap", "default", name, "/metadata/resourceVersion")));
  }
}
