package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sandbox.EmbeddedKafka;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.manifest.ManifestReader;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Two processes with all four services each, and an agent, on a broker that asks for a login. The
 * hub is a member too, and shares a partition with the agent's cluster.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@Order(3)
class ScaleOutIT {
  private static final String PASSWORD = "pass-7c1e";
  private static final String LOGIN =
      "org.apache.kafka.common.security.plain.PlainLoginModule required username=\"fleet\" password=\"%s\"";
  private static final List<String> SERVICES = List.of("event-source", "reconciler", "applier");
  private static final String HOME =
      Stream.iterate("home", name -> name + "x")
          .filter(name -> Topic.partitionOf(name, 2) == Topic.partitionOf("edge", 2))
          .findFirst()
          .orElseThrow();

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
  private Daemon agent;
  private List<ObjectNode> manifest;

  @BeforeAll
  void start() {
    first = daemon(environment, "up", "--data-dir", Product.SCRATCH.resolve("first").toString());
    second = daemon(environment, "up", "--data-dir", Product.SCRATCH.resolve("second").toString());
    first.awaitReady();
    second.awaitReady();
    String printed =
        Product.run(environment, "cluster", "add", "edge", "--agent").succeeded().out();
    edge.kubectl("apply", "--warnings-as-errors", "-f", Product.file("agent.yaml", printed));
    manifest = ManifestReader.read("agent.yaml", printed.getBytes(UTF_8));
    hub.apply(
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: %s}, spec: {connection: {hub: true}}}"
            .formatted(HOME));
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
  void theyShareThePartitionsAndLeaveTheAgentsClusterAlone() {
    for (String service : SERVICES) {
      eventually().untilAsserted(() -> assertThat(shares(service)).hasSize(2).doesNotContain(0));
    }
    awaitValue(hub, "1");
    awaitState(first, "Unreachable", "its agent has not reported yet");
    awaitState(second, "Unreachable", "its agent has not reported yet");
  }

  @Test
  @Order(2)
  void anAgentRunAsItsManifestSaysInstallsAndHealsItsOwnClusterOnly() throws IOException {
    agent = agent("agent");
    awaitValue(edge, "1");
    edge.kubectl("patch", "secret", "spread", "-p", "stringData: {k: edited}");
    awaitValue(edge, "1");
    want("2");

    awaitValue(edge, "2");
    awaitValue(hub, "2");
    awaitState(first, "Healthy", "");
    assertThat(hub.kubectl("get", "secrets", "-n", "fleetstream", "-o", "name"))
        .doesNotContain("kubeconfig");
    assertThat(
            Json.parse(Product.run(environment, "doctor", "-o", "json").succeeded().out())
                .toString())
        .contains("as its agent reports");
  }

  @Test
  @Order(3)
  void anotherClusterCannotPassForTheAgentsOwn() {
    eventually()
        .until(
            () -> !Fleet.field(hub, "fleetcluster", null, "edge", "/status/clusterUid").isEmpty());
    String uid = Fleet.field(edge, "namespace", null, "kube-system", "/metadata/uid");

    Product.run(environment, "cluster", "add", "edge", "--from-context", "centre")
        .failedSaying("another cluster", "--replace");
    assertThat(Product.run(environment, "cluster", "add", "edge", "--agent").succeeded().out())
        .contains("--cluster-uid=" + uid);
    Product.run(
            environment,
            "agent",
            "--cluster=edge",
            "--cluster-uid=" + uid,
            "--port=0",
            "--keyset=" + Product.SCRATCH.resolve("agent/keyset"),
            "--data-dir=" + Product.SCRATCH.resolve("astray"))
        .failedSaying("another cluster", "--replace");
  }

  @Test
  @Order(4)
  void aSecondAgentEndsTheFirstAndASilentOneIsUnreachable() throws IOException {
    Daemon successor = agent("successor");
    eventually().until(() -> !agent.process.isAlive());
    assertThat(agent.output()).contains("another agent has started for the cluster edge");
    successor.awaitReady();

    successor.stop();

    assertThat(successor.process.exitValue()).isZero();
    awaitState(first, "Unreachable", "its agent is silent");
  }

  @Test
  @Order(5)
  void sigtermHandsEverythingToTheOtherProcessAndExitsWithZero() throws Exception {
    first.stop();

    assertThat(first.process.exitValue()).isZero();
    for (String service : SERVICES) {
      assertThat(shares(service)).as("%s has left its group", service).hasSize(1);
    }
    want("3");
    awaitValue(hub, "3");
    assertThat(Json.parse(second.get("/api/v1/audit/verify").body()).path("intact").asBoolean())
        .isTrue();
  }

  @Test
  @Order(6)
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
  @Order(7)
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

  /** With the Pod's account, arguments and files, on loopback. */
  private Daemon agent(String folder) throws IOException {
    Path root = Files.createDirectories(Product.SCRATCH.resolve(folder));
    for (Map.Entry<String, JsonNode> file : printed("Secret").path("data").properties()) {
      Files.write(root.resolve(file.getKey()), file.getValue().binaryValue());
    }
    JsonNode pod = printed("Deployment").at("/spec/template/spec");
    String token =
        edge.kubectl(
            "create", "token", "-n", "fleetstream-agent", Json.text(pod, "/serviceAccountName"));
    String administrator =
        edge.kubectl("config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}");
    return daemon(
        Map.of(
            "KUBECONFIG",
            Product.file(
                "agent.kubeconfig", edge.kubeconfigText().replace(administrator, token.strip())),
            "FLEETSTREAM_HEARTBEAT",
            "2s"),
        pod.at("/containers/0/args")
            .valueStream()
            .map(JsonNode::asString)
            .filter(argument -> !argument.startsWith("--bind"))
            .map(
                argument ->
                    argument.replaceFirst(
                        "=/(tmp|etc/fleetstream)", Matcher.quoteReplacement("=" + root)))
            .toArray(String[]::new));
  }

  private JsonNode printed(String kind) {
    return manifest.stream()
        .filter(it -> Json.text(it, "/kind").equals(kind))
        .findFirst()
        .orElseThrow();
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
    String expected =
        Fleet.base64(value + " on " + (cluster.name().equals("edge") ? "edge" : HOME));
    eventually()
        .untilAsserted(
            () ->
                assertThat(Fleet.field(cluster, "secret", "default", "spread", "/data/k"))
                    .isEqualTo(expected));
  }

  private static void awaitState(Daemon console, String state, String words) {
    eventually()
        .untilAsserted(
            () ->
                assertThat(
                        Json.parse(console.get("/api/v1/status?cluster=edge").body())
                            .at("/installations/0")
                            .toString())
                    .contains("\"" + state + "\"", words));
  }
}
