package dev.fleetstream.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Position;
import dev.fleetstream.console.Console;
import dev.fleetstream.console.api.HistoryApi;
import dev.fleetstream.console.api.ReadApi;
import dev.fleetstream.console.api.VerifyApi;
import dev.fleetstream.history.History;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The commands, the routes and the index together, on a topic that loses its first records. */
class DroppedRecordsTest {
  private static final String NOTICE = "Kafka has dropped";
  private static final String UNUSED_HUB =
      """
      contexts: [{name: a, context: {cluster: a}}]
      clusters: [{name: a, cluster: {server: "http://127.0.0.1:1"}}]
      """;

  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final PrometheusMeterRegistry meters =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  @AutoClose private final Console console = Console.open("127.0.0.1", 0, meters);
  @AutoClose private final Producer<String, byte[]> producer = kafka.producer(Map.of());
  @AutoClose private final Admin admin = kafka.admin();
  @TempDir Path folder;

  @Test
  void onlyAQueryThatReachesBackToThemSaysSo() throws Exception {
    WireFormat.trustGeneratedClasses();
    TopicSetup.ensure(kafka);
    for (int day = 1; day <= 3; day++) {
      audit("east", day, day);
    }
    audit("north", 1, 4);
    try (History history = new History(kafka, folder, meters)) {
      history.start();
      console.serve(new HistoryApi(history));
      console.serve(new VerifyApi(kafka));
      console.serve(
          new ReadApi(history, new ApiClient(Kubeconfig.untrusted("it", UNUSED_HUB, Set.of()))));
      await().until(() -> history.notReady().isEmpty());
      assertThat(run("audit").err() + run("history").err() + run("audit", "verify").err())
          .doesNotContain(NOTICE);
      List<String> cursors =
          run("audit", "-o=json")
              .out()
              .lines()
              .map(it -> Json.text(Json.parse(it), "/cursor"))
              .toList();

      admin
          .deleteRecords(
              Map.of(
                  new TopicPartition(kafka.name(Topic.AUDIT), partitionOf("east")),
                  RecordsToDelete.beforeOffset(2)))
          .all()
          .get();

      await().until(() -> run("audit", "-o=json").out().lines().count() == 2);
      assertThat(run("audit", "-o=json").err()).containsOnlyOnce(NOTICE).contains("2025-01-03T");
      assertThat(run("audit", "--since=2025-01-02T12:00:00Z").err()).contains(NOTICE);
      assertThat(run("audit", "--after=" + cursors.get(0)).err()).contains(NOTICE);
      assertThat(run("audit", "verify").err()).contains(NOTICE, "east");
      // The hub's topic knows neither name, as when a cluster left before its retention.
      assertThat(run("history", "--cluster=east", "--plugin=dns").succeeds().err())
          .contains(NOTICE);
      for (Run whole :
          List.of(
              run("audit", "--since=2025-01-03T00:00:00Z"),
              run("audit", "--after=" + cursors.get(1)),
              run("audit", "--cluster=north"),
              run("history", "--since=2025-01-03T00:00:00Z"))) {
        assertThat(whole.succeeds().err()).doesNotContain(NOTICE);
      }
    }
  }

  private void audit(String cluster, long sequence, int day) throws Exception {
    AuditRecord record =
        AuditRecord.newBuilder()
            .setId(cluster + sequence)
            .setTime(Instant.parse("2025-01-0" + day + "T00:00:00Z"))
            .setCluster(cluster)
            .setPlugin("dns")
            .setRevision(1)
            .setAction(Action.Apply)
            .setReason("new")
            .setCause(new Position("events", 0, 0L))
            .setSequence(sequence)
            .setHash("")
            .setPrevHash("")
            .build();
    producer
        .send(new ProducerRecord<>(kafka.name(Topic.AUDIT), cluster, WireFormat.encode(record)))
        .get();
  }

  private static int partitionOf(String cluster) {
    return FixedPartitioner.partitionOf(cluster, TopicSetup.DEFAULT_PARTITIONS);
  }

  private Run run(String... arguments) {
    return Run.of("", Run.reading(console, folder), List.of(arguments));
  }
}
