package dev.fleetstream.console.api;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.console.Console;
import dev.fleetstream.console.HttpReply;
import dev.fleetstream.history.History;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class HistoryApiTest {
  private static final int OBJECTS = 3;

  private static History history;
  private static Console console;

  @BeforeAll
  static void start(@TempDir Path dir) throws Exception {
    WireFormat.trustGeneratedClasses();
    KafkaSettings kafka =
        new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
    TopicSetup.ensure(kafka);
    ClusterEvent broken = change("broken", "{not json");
    try (KafkaProducer<String, byte[]> producer = kafka.producer(Map.of())) {
      producer
          .send(new ProducerRecord<>(kafka.name(Topic.EVENTS), "east", "junk".getBytes(UTF_8)))
          .get();
      producer
          .send(new ProducerRecord<>(kafka.name(Topic.EVENTS), "east", WireFormat.encode(broken)))
          .get();
      for (int i = 0; i < OBJECTS; i++) {
        producer
            .send(
                new ProducerRecord<>(
                    kafka.name(Topic.EVENTS),
                    "east",
                    WireFormat.encode(change("m" + i, "{\"data\": {\"k\": \"v\"}}"))))
            .get();
      }
    }
    PrometheusMeterRegistry meters = new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
    history = new History(kafka, dir, meters);
    console = Console.open("127.0.0.1", 0, meters);
    console.serve(new HistoryApi(history));
    assertThat(get("history").status()).as("before it has caught up").isEqualTo(503);
    history.start();
    await().atMost(Duration.ofSeconds(60)).until(() -> history.notReady().isEmpty());
  }

  @AfterAll
  static void stop() {
    console.close();
    history.close();
  }

  @Test
  void pagesFollowTheirCursorPastRecordsThatCannotBeRead() throws Exception {
    JsonNode first = get("history?all=true&limit=2").json();
    JsonNode second = get("history?all=true&limit=2&after=" + Json.text(first, "/cursor")).json();

    assertThat(List.of(first, second))
        .extracting(page -> page.path("more").asBoolean())
        .containsExactly(true, false);
    assertThat(Stream.of(first, second).flatMap(page -> page.path("entries").valueStream()))
        .extracting(entry -> Json.text(entry, "/object/name"))
        .containsExactly("m0", "m1", "m2");
    assertThat(get("history/object?object=cm/m1").json().at("/content/data/k").asString())
        .isEqualTo("v");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      history?object=web                         | 400 | object must be KIND/NAME
      history?namespace=shop                     | 400 | namespace needs object
      history?after=7                            | 400 | after must be
      history?plugins=dns                        | 400 | unknown parameter
      history?cluster=nowhere                    | 404 | there is no FleetCluster
      history/object                             | 400 | object is required
      history/object?object=cm/m7                | 404 | Did you mean ConfigMap/m0
      explain?plugin=dns                         | 400 | cluster is required
      explain?cluster=east&plugin=dns&object=a/b | 400 | either plugin or object
      explain?cluster=east&plugin=dns&skip=-1    | 400 | skip must be
      """)
  void aBadQuestionIsRefusedWithItsCause(String route, int status, String words) throws Exception {
    HttpReply answer = get(route);

    assertThat(answer.status()).isEqualTo(status);
    assertThat(Json.text(answer.json(), "/error")).contains(words);
  }

  private static ClusterEvent change(String name, String json) {
    return ClusterEvent.newBuilder()
        .setChange(
            new ObjectChange(
                new ObjectRef("v1", "ConfigMap", "shop", name), name, "1", json, null, null))
        .build();
  }

  private static HttpReply get(String route) throws Exception {
    return HttpReply.get(console, "/api/v1/" + route);
  }
}
