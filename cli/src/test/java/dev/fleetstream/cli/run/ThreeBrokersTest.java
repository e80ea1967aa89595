package dev.fleetstream.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.cli.run.process.DataFolder;
import dev.fleetstream.cli.run.process.Lifecycle;
import dev.fleetstream.cli.run.process.ServiceHost;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.Changelogs;
import dev.fleetstream.kafka.topics.TopicSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.wire.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestMethodOrder;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class ThreeBrokersTest {
  private static LocalBrokers brokers;
  private static String address;
  private static Admin admin;
  @TempDir static Path dir;

  @BeforeAll
  static void start() throws Exception {
    brokers =
        new LocalBrokers(
            dir,
            Map.of(
                "create.topic.policy.class.name", ManagedServicePolicy.class.getName(),
                "alter.config.policy.class.name", ManagedServicePolicy.class.getName(),
                "log.retention.bytes", "268435456000"));
    for (int node = 0; node < 3; node++) {
      brokers.start(node);
    }
    address = brokers.address();
    admin = brokers.admin();
  }

  @AfterAll
  static void stop() {
    brokers.close();
  }

  @Test
  @Order(1)
  void topicsAndChangelogsGetThreeReplicasOfWhichTwoMustBeInSync() throws Exception {
    KafkaSettings kafka = new KafkaSettings(address, "three");
    runReconciler(kafka);

    List<String> names =
        admin.listTopics().names().get().stream().filter(it -> it.startsWith("three.")).toList();
    assertThat(names).hasSizeGreaterThan(Topic.values().length);
    assertThat(setting(Changelogs.reconcile(kafka), "segment.bytes")).isEqualTo("8388608");
    for (String name : names) {
      assertThat(describe(name).partitions().get(0).replicas()).as(name).hasSize(3);
      assertThat(setting(name, "min.insync.replicas")).as(name).isEqualTo("2");
    }
  }

  @ParameterizedTest
  @Order(2)
  @CsvSource({"confluent, 52428800", "serverless, 1073741824", "express, 1073741824"})
  void aReconcilerStartsAndRetentionsChangeUnderAManagedServicesPolicy(
      String service, String segment) throws Exception {
    KafkaSettings kafka = new KafkaSettings(address, service);

    runReconciler(kafka);

    assertThat(setting(Changelogs.reconcile(kafka), "segment.bytes")).isEqualTo(segment);
    assertThat(setting(service + ".audit", "retention.bytes")).isEqualTo("-1");
    Duration week = Duration.ofDays(7);
    TopicSetup.ensure(kafka, new TopicSettings(null, null, week, week));
    await().until(() -> setting(service + ".audit", "retention.ms").equals("604800000"));
    // An audit retention that equals the others' was chosen, and so outlasts a start without flags.
    TopicSetup.ensure(kafka, new TopicSettings(null, null, Duration.ofDays(8), null));
    await().until(() -> setting(service + ".dead-letters", "retention.ms").equals("691200000"));
    assertThat(setting(service + ".audit", "retention.ms")).isEqualTo("604800000");
    assertThat(ManagedServicePolicy.refusedCreations).noneMatch(it -> it.startsWith(service));
  }

  @Test
  @Order(2)
  void aPolicyAgainstUnlimitedSizeCostsThatSettingAlone() throws Exception {
    TopicSetup.ensure(new KafkaSettings(address, "capped"), new TopicSettings(1, null, null, null));

    assertThat(setting("capped.audit", "retention.ms")).isEqualTo("-1");
    await().until(() -> setting("capped.audit", "min.insync.replicas").equals("2"));
  }

  @Test
  @Order(3)
  void aReassignmentInProgressRefusesNoStart() throws Exception {
    KafkaSettings kafka = new KafkaSettings(address, "moving");
    TopicSettings two = new TopicSettings(1, 2, null, null);
    TopicSetup.ensure(kafka, two);
    TopicPartition events = new TopicPartition(kafka.name(Topic.EVENTS), 0);
    reassign(events, List.of(0, 1));
    await().until(() -> admin.listPartitionReassignments().reassignments().get().isEmpty());
    brokers.stop(2);

    reassign(events, List.of(0, 2));

    await().until(() -> describe(events.topic()).partitions().get(0).replicas().size() == 3);
    assertThat(TopicSetup.ensure(kafka, two).partitions()).isOne();
  }

  @Test
  @Order(4)
  void topicsThatAreCreatedWhileABrokerRestartsGetThreeReplicas() {
    KafkaSettings kafka = new KafkaSettings(address, "restarting");

    assertThat(TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null)).replicationFactor())
        .isEqualTo(3);
  }

  private static void runReconciler(KafkaSettings kafka) {
    Lifecycle.run(
        lifecycle -> {
          TopicSetup.ensure(kafka, new TopicSettings(1, null, null, null));
          DataFolder data = lifecycle.open(() -> DataFolder.lock(dir.resolve(kafka.prefix())));
          ServiceHost host = new ServiceHost(lifecycle, "127.0.0.1", 0, /* authenticate= */ false);
          host.startReconciler(kafka, 1, CheckpointOptions.DAILY, data);
          host.awaitReady();
        });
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
}
