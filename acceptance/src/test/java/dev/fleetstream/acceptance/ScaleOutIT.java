package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** Two processes with all four services each, on a broker that asks for a login. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Order(3)
@OwnServers
class ScaleOutIT {
  private static final String PASSWORD = "pass-7c1e";
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"fleet\" password=\"%s\"";
  private static final List<String> SERVICES = List.of("event-source", "reconciler", "applier");
  private final TestClusters clusters = TestClusters.shared("centre", "edge");
  private final TestCluster hub = clusters.cluster("centre");
  private final TestCluster edge = clusters.cluster("edge");
  private final EmbeddedKafka broker =
      EmbeddedKafka.start(
          Product.SCRATCH.resolve("sasl"),
          0,
          Map.of(
              "listener.security.protocol.map", "PLAINTEXT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT",
              "inter.broker.listener.name", "PLAINTEXT",
              "sasl.enabled.mechanisms", "PLAIN",
              "sasl.mechanism.inter.broker.protocol", "PLAIN",
              "listener.name.plaintext.plain.sasl.jaas.config",
                  LOGIN.formatted(PASSWORD) + " user_fleet=\"" + PASSWORD + "\";"));
  private final Map<String, String> environment =
      Map.of(
          "KUBECONFIG", hub.kubeconfig().toString(),
          "FLEETSTREAM_KAFKA", broker.bootstrapServers(),
          "FLEETSTREAM_KAFKA_CONFIG", clientFile(PASSWORD),
          "FLEETSTREAM_PARTITIONS", "2");
  private final Admin admin =
      new KafkaSettings(broker.bootstrapServers(), "fleetstream", client(PASSWORD)).admin();
  private final List<Daemon> daemons = new ArrayList<>();
  private Daemon first;
  private Daemon second;

  @BeforeAll
  void start() {
    first = daemon(environment, "up", "--data-dir", Product.SCRATCH.resolve("first").toString());
    second = daemon(environment, "up", "--data-dir", Product.SCRATCH.resolve("second").toString());
    first.awaitReady();
    second.awaitReady();
    Product.run(
            environment,
            "cluster",
            "add",
            "edge",
            "--from-context",
            "edge",
            "--from-kubeconfig",
            edge.kubeconfig().toString())
        .succeeded();
    hub.apply(
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: centre}, spec: {connection: {hub: true}}}");
    want("1");
  }

  @AfterAll
  void stop() {
    daemons.forEach(Daemon::kill);
    admin.close(Duration.ZERO);
    broker.close();
    hub.stop();
    edge.stop();
  }

  @Test
  @Order(1)
  void theyShareThePartitionsAndBothKnowTheState() {
    for (String service : SERVICES) {
      eventually().untilAsserted(() -> assertThat(shares(service)).hasSize(2).doesNotContain(0));
    }
    awaitValue(hub, "1");
    awaitValue(edge, "1");
    awaitState(first, "Healthy");
    awaitState(second, "Healthy");
  }

  @Test
  @Order(2)
  void sigtermHandsEverythingToTheOtherProcessAndExitsWithZero() throws Exception {
    first.stop();

    assertThat(first.process.exitValue()).isZero();
    for (String service : SERVICES) {
      assertThat(shares(service)).as("%s has left its group", service).hasSize(1);
    }
    want("3");
    awaitValue(hub, "3");
    awaitValue(edge, "3");
    assertThat(Json.parse(second.get("/api/v1/audit/verify").body()).path("intact").asBoolean())
        .isTrue();
  }

  @Test
  @Order(3)
  void aWrongPasswordIsNamedAndNoPasswordIsShown() {
    Product.Run run =
        Product.run(
            environment,
            "reconciler",
            "--port=0",
            "--kafka-config=" + clientFile("wrong-9d2b"),
            "--data-dir=" + Product.SCRATCH.resolve("refused"));

    run.failedSaying("Invalid username or password", "ignoring group.id");
    assertThat(run.err()).doesNotContain("wrong-9d2b");
    assertThat(daemons).noneMatch(daemon -> daemon.output().contains(PASSWORD));
  }

  @Test
  @Order(4)
  void withoutKafkaAProcessIsAliveButNotReadyAndStillStopsCleanly() throws Exception {
    broker.close();

    eventually()
        .until(() -> second.get("/readyz").body().matches("(?s).*kafka: .*does not answer.*"));
    assertThat(second.get("/healthz").statusCode()).isEqualTo(200);
    second.stop();
    assertThat(second.process.exitValue()).isZero();
  }

  private static Map<String, String> client(String password) {
    return Map.of(
        "security.protocol", "SASL_PLAINTEXT",
        "sasl.mechanism", "PLAIN",
        "sasl.jaas.config", LOGIN.formatted(password) + ";");
  }

  /** As Notepad saves it, and with a line that is meant for another tool. */
  private static String clientFile(String password) {
    return Product.file(
        (password.equals(PASSWORD) ? "right" : "wrong") + ".properties",
        client(password).entrySet().stream()
            .map(Object::toString)
            .collect(Collectors.joining("\r\n", "\uFEFF", "\r\ngroup.id=theirs\r\n")));
  }

  private Daemon daemon(Map<String, String> variables, String... arguments) {
    Daemon daemon = Daemon.start(variables, Product.freePort(), arguments);
    daemons.add(daemon);
    return daemon;
  }

  /** How many partitions each process has. */
  private List<Integer> shares(String service) throws Exception {
    String group = "fleetstream." + service;
    return admin.describeConsumerGroups(List.of(group)).all().get().get(group).members().stream()
        .map(member -> member.assignment().topicPartitions().size())
        .toList();
  }

  private void want(String value) {
    hub.apply(
        """
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetPlugin
        metadata: {name: spread}
        spec:
          installStrategy: {type: Selector, clusterSelector: {}}
          resources: [{apiVersion: v1, kind: Secret, metadata: {name: spread}, stringData: {k: "%s on ${{ cluster.name }}"}}]
        """
            .formatted(value));
  }

  private void awaitValue(TestCluster cluster, String value) {
    String expected = Fleet.base64(value + " on " + cluster.name());
    eventually()
        .untilAsserted(
            () ->
                assertThat(Fleet.field(cluster, "secret", "default", "spread", "/data/k"))
                    .isEqualTo(expected));
  }

  private static void awaitState(Daemon console, String state) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(
                        Json.parse(console.get("/api/v1/status?cluster=edge").body())
                            .at("/installations/0")
                            .toString())
                    .contains("\"" + state + "\""));
  }
}
