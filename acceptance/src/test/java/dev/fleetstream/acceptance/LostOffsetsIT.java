package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Kafka forgets a consumer group's offsets once it has been empty for seven days. */
@OwnServers
class LostOffsetsIT {
  private final TestCluster cluster = TestClusters.shared("lost-offsets").cluster("lost-offsets");
  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final String port = Product.freePort();
  private final Map<String, String> environment =
      Map.of(
          "KUBECONFIG", cluster.kubeconfig().toString(),
          "FLEETSTREAM_SERVER", "http://127.0.0.1:" + port,
          "FLEETSTREAM_KAFKA", kafka.bootstrapServers(),
          "FLEETSTREAM_TOPIC_PREFIX", kafka.prefix());
  private Daemon up;

  @AfterEach
  void stop() {
    up.kill();
    cluster.stop();
  }

  @Test
  void aStartWithoutOffsetsWritesNothingAndSaysWhatHappened() throws Exception {
    start();
    cluster.apply(
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: solo}, spec: {connection: {hub: true}, plugins: [{name: app}]}}");
    release("one", "kept", "also-kept", "dropped");
    release("two", "kept", "also-kept");
    eventually().until(() -> value("dropped").equals("absent"));
    run("wait", "--for=Healthy", "--timeout=60s");
    // The hub's status follows within 2 s.
    Fleet.pause(3);
    up.stop();
    assertThat(up.output()).as("a healthy start and stop").doesNotContain(" WARN ", " ERROR ");
    deleteConsumerGroups();

    Instant restart = Instant.now();
    start();
    run("wait", "--for=Healthy", "--timeout=60s");
    eventually()
        .untilAsserted(
            () ->
                assertThat(up.get("/metrics").body())
                    .containsPattern("offset_resets_total\\{consumer=\"applier\"} [1-9]")
                    .containsPattern("offset_resets_total\\{consumer=\"reconciler\"} [1-9]"));
    assertThat(Product.run(environment, "doctor").out())
        .containsPattern("Warning +offset resets")
        .containsPattern("Passed +dead letters");
    run("replay", "--verify");

    assertThat(Fleet.writesSince(cluster, restart))
        .filteredOn(write -> write.resource().matches("configmaps|fleet.*") && !write.dryRun())
        .isEmpty();
    release("three", "kept", "also-kept");
  }

  private void deleteConsumerGroups() throws Exception {
    List<String> groups =
        Stream.of("reconciler", "applier", "event-source").map(kafka::group).toList();
    try (Admin admin = kafka.admin()) {
      admin.deleteConsumerGroups(groups).all().get();
    }
  }

  private void start() {
    String folder = Product.SCRATCH.resolve("lost-offsets").toString();
    up = Daemon.start(environment, port, "up", "--data-dir", folder, "--partitions=1");
    up.awaitReady();
  }

  private void release(String version, String... names) {
    String resources =
        Stream.of(names)
            .map(
                name ->
                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {v: %s}}"
                        .formatted(name, version))
            .collect(Collectors.joining(", "));
    cluster.apply(
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetPlugin, metadata: {name: app}, spec: {namespace: default, resources: [%s]}}"
            .formatted(resources));
    eventually().until(() -> Stream.of(names).map(this::value).allMatch(version::equals));
  }

  private String value(String name) {
    return Fleet.field(cluster, "ConfigMap", "default", name, "/data/v");
  }

  private void run(String... arguments) {
    Product.run(environment, arguments).succeeded();
  }
}
