package dev.fleetstream.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kafka.TopicSetup;
import dev.fleetstream.schemas.kafka.TopicWishes;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;
import org.apache.kafka.server.policy.CreateTopicPolicy;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ThreeBrokersTest {
  private static final List<KafkaRaftServer> brokers = new ArrayList<>();
  private static String address;
  private static Admin admin;
  @TempDir static Path dir;

  /** As a managed service's, for the topics "managed.*". */
  public static final class NoRetentionBytes implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata request) {
      if (request.topic().startsWith("managed.")
          && request.configs().containsKey("retention.bytes")) {
        throw new PolicyViolationException("retention.bytes is not yours to set");
      }
    }

    @Override
    public void configure(Map<String, ?> configs) {}

    @Override
    public void close() {}
  }

  @BeforeAll
  static void start() throws Exception {
    String cluster = Uuid.randomUuid().toString();
    String controller = freeAddress();
    address = freeAddress();
    for (int node = 0; node < 3; node++) {
      String logs = dir.resolve("broker-" + node).toString();
      Properties settings = new Properties();
      settings.putAll(
          Map.of(
              "node.id",
              "" + node,
              "process.roles",
              node == 0 ? "broker,controller" : "broker",
              "listeners",
              "PLAINTEXT://"
                  + (node == 0 ? address + ",CONTROLLER://" + controller : freeAddress()),
              "controller.listener.names",
              "CONTROLLER",
              "controller.quorum.voters",
              "0@" + controller,
              "log.dirs",
              logs,
              "log.cleaner.dedupe.buffer.size",
              "2097152",
              "broker.heartbeat.interval.ms",
              "200",
              "group.initial.rebalance.delay.ms",
              "0",
              "create.topic.policy.class.name",
              NoRetentionBytes.class.getName()));
      settings.put("offsets.topic.num.partitions", "1");
      settings.put("transaction.state.log.num.partitions", "1");
      new Formatter()
          .setPrintStream(
              new PrintStream(OutputStream.nullOutputStream(), false, StandardCharsets.UTF_8))
          .setNodeId(node)
          .setClusterId(cluster)
          .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
          .setControllerListenerName("CONTROLLER")
          .setMetadataLogDirectory(logs)
          .addDirectory(logs)
          .run();
      brokers.add(new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM));
      brokers.get(node).startup();
    }
    admin = new KafkaSettings(address, "any").admin();
    await().until(() -> admin.describeCluster().nodes().get().size() == 3);
  }

  @AfterAll
  static void stop() {
    admin.close(Duration.ZERO);
    for (int node = brokers.size() - 1; node >= 0; node--) {
      brokers.get(node).shutdown();
    }
  }

  @Test
  @Order(1)
  void topicsAndChangelogsGetThreeReplicasOfWhichTwoMustBeInSync() throws Exception {
    KafkaSettings kafka = new KafkaSettings(address, "three");
    Lifetime.run(
        lifetime -> {
          TopicSetup.ensure(kafka, new TopicWishes(1, null, null, null));
          DataFolder data = lifetime.open(() -> DataFolder.claim(dir.resolve("data")));
          Node node = new Node(lifetime, "127.0.0.1", 0, /* authenticate= */ false);
          node.startReconciler(kafka, 1, CheckpointOptions.DAILY, data);
          node.awaitReady();
        });

    List<String> names =
        admin.listTopics().names().get().stream().filter(it -> it.startsWith("three.")).toList();
    assertThat(names).hasSizeGreaterThan(Topic.values().length);
    for (String name : names) {
      assertThat(describe(name).partitions().get(0).replicas()).as(name).hasSize(3);
      assertThat(setting(name, "min.insync.replicas")).as(name).isEqualTo("2");
    }
  }

  @Test
  @Order(2)
  void aSettingThatTheBrokersPolicyRefusesIsLeftOutAlone() throws Exception {
    TopicSetup.ensure(new KafkaSettings(address, "managed"), new TopicWishes(1, null, null, null));

    assertThat(setting("managed.audit", "retention.ms")).isEqualTo("-1");
    assertThat(setting("managed.audit", "min.insync.replicas")).isEqualTo("2");
  }

  @Test
  @Order(3)
  void aReassignmentInProgressRefusesNoStart() throws Exception {
    KafkaSettings kafka = new KafkaSettings(address, "moving");
    TopicWishes two = new TopicWishes(1, 2, null, null);
    TopicSetup.ensure(kafka, two);
    TopicPartition events = new TopicPartition(kafka.name(Topic.EVENTS), 0);
    reassign(events, List.of(0, 1));
    await().until(() -> admin.listPartitionReassignments().reassignments().get().isEmpty());
    brokers.remove(2).shutdown();

    reassign(events, List.of(0, 2));

    await().until(() -> describe(events.topic()).partitions().get(0).replicas().size() == 3);
    assertThat(TopicSetup.ensure(kafka, two).partitions()).isOne();
  }

  private static void reassign(TopicPartition partition, List<Integer> replicas) throws Exception {
    admin
        .alterPartitionReassignments(
            Map.of(partition, Optional.of(new NewPartitionReassignment(replicas))))
        .all()
        .get();
  }

  private static TopicDescription describe(String topic) throws Exception {
    return admin.describeTopics(List.of(topic)).allTopicNames().get().get(topic);
  }

  private static String setting(String topic, String name) throws Exception {
    ConfigResource resource = new ConfigResource(ConfigResource.Type.TOPIC, topic);
    return admin.describeConfigs(List.of(resource)).all().get().get(resource).get(name).value();
  }

  private static String freeAddress() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return "127.0.0.1:" + socket.getLocalPort();
    }
  }
}
