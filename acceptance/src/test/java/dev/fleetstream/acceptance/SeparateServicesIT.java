package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.kafka.KafkaSettings;
import dev.fleetstream.testkit.TestBroker;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** One process a service, on a broker that has none of the data with which "up" ran. */
class SeparateServicesIT {
  private static final String CANARY = "canary-3f9a1c7e5b";

  private final Fleet fleet = Fleet.shared();
  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final List<Daemon> services = new ArrayList<>();

  @AfterEach
  void stop() {
    services.forEach(Daemon::stop);
  }

  @Test
  void theyTakeOverFromTheHubAloneAndKeepSecretsOutOfKafka() {
    String manifests =
        Product.file(
            "credentials.yaml",
            "{apiVersion: v1, kind: Secret, metadata: {name: filed}, stringData: {password: "
                + CANARY
                + "}}");
    fleet.run("plugin", "apply", "filed", "-f", manifests, "--selector", "member=true").succeeded();
    fleet.awaitHealthy("filed");
    String version = field(fleet.east, "secret", "default", "filed", "/metadata/resourceVersion");
    fleet.up.stop();

    for (String service : List.of("event-source", "reconciler", "applier", "console")) {
      services.add(
          Daemon.start(
              fleet.environment,
              service.equals("console") ? fleet.port : Product.freePort(),
              service,
              "--kafka",
              kafka.bootstrapServers(),
              "--topic-prefix",
              kafka.prefix(),
              "--data-dir",
              Product.SCRATCH.resolve(service).toString()));
    }
    services.forEach(Daemon::awaitReady);
    fleet.plugin(
        "inline",
        "resources: [{apiVersion: v1, kind: Secret, metadata: {name: inline}, stringData: {url: '"
            + CANARY
            + "@${{ cluster.name }}'}}]");
    fleet.awaitHealthy("inline");
    fleet.awaitHealthy("filed");
    assertThat(field(fleet.east, "secret", "default", "filed", "/metadata/resourceVersion"))
        .isEqualTo(version);
    assertThat(field(fleet.west, "secret", "default", "inline", "/data/url"))
        .isEqualTo(base64(CANARY + "@west"));

    fleet.east.kubectl(
        "patch", "secret", "filed", "-p", "stringData: {password: " + CANARY + "-edited}");
    eventually()
        .until(
            () ->
                field(fleet.east, "secret", "default", "filed", "/data/password")
                    .equals(base64(CANARY)));
    fleet.hub.kubectl("delete", "fleetplugin", "filed", "inline", "--timeout=60s");
    assertThat(fleet.east.get("secret", "default", "filed")).isEmpty();

    String token =
        fleet.east.kubectl("config", "view", "--raw", "-o", "jsonpath={.users[0].user.token}");
    String everything =
        allTopics()
            + services.stream().map(Daemon::output).collect(joining())
            + fleet.run("audit", "-o", "json").succeeded().out();
    assertThat(everything.contains("/data/password"))
        .as("the audit of the healing was searched")
        .isTrue();
    assertThat(Stream.of(CANARY, base64(CANARY), token)).noneMatch(everything::contains);
  }

  /** The values of every topic, the state stores' changelogs among them. */
  private String allTopics() {
    StringBuilder text = new StringBuilder();
    try (KafkaConsumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
      List<TopicPartition> partitions =
          consumer.listTopics().values().stream()
              .flatMap(List::stream)
              .filter(partition -> partition.topic().startsWith(kafka.prefix()))
              .map(partition -> new TopicPartition(partition.topic(), partition.partition()))
              .toList();
      assertThat(partitions).anyMatch(partition -> partition.topic().endsWith("changelog"));
      consumer.assign(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream()
          .anyMatch(partition -> consumer.position(partition) < ends.get(partition))) {
        consumer
            .poll(Duration.ofMillis(200))
            .forEach(
                record ->
                    text.append(
                        record.value() == null
                            ? ""
                            : new String(record.value(), StandardCharsets.ISO_8859_1)));
      }
    }
    return text.toString();
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }
}
