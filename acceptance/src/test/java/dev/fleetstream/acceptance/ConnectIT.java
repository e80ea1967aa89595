package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import org.junit.jupiter.api.io.TempDir;

/** Runs the sink's settings of docs/audit.md on a real Connect worker. */
@EnabledIfSystemProperty(named = "connect.jars", matches = ".+")
class ConnectIT {
  @TempDir Path dir;

  @Test
  void theDocumentedSettingsGiveFlatRowsOfCommittedRecords() throws Exception {
    Fleet fleet = Fleet.shared();
    abortJunk(fleet.kafka(KafkaSettings.DEFAULT_PREFIX));
    fleet.plugin(
        "sunk",
        """
        namespace: default
        resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: sunk}, data: {k: v}}]
        """);
    Path rows = Files.createFile(dir.resolve("rows"));
    Process worker = startWorker(fleet, rows);
    try {
      eventually()
          .failFast("the worker has ended; see connect.log", () -> !worker.isAlive())
          .untilAsserted(
              () ->
                  assertThat(Files.readAllLines(rows))
                      .filteredOn(line -> line.endsWith("}"))
                      .map(Json::parse)
                      .anySatisfy(
                          row -> {
                            assertThat(
                                    Stream.of(
                                        "key",
                                        "object_kind",
                                        "object_name",
                                        "outcome",
                                        "cause_topic"))
                                .map(column -> row.path(column).asString(""))
                                .containsExactly(
                                    "east", "ConfigMap", "sunk", "Created", "fleetstream.hub");
                            assertThat(row.path("ce_id")).isEqualTo(row.path("id"));
                            assertThat(row.path("ce_specversion").isString()).isTrue();
                          }));
    } finally {
      worker.destroyForcibly().onExit().join();
      fleet.remove("sunk");
    }
  }

  /** A sink that read this would fail. */
  private static void abortJunk(KafkaSettings kafka) throws Exception {
    try (Producer<String, byte[]> producer = kafka.producer(Map.of("transactional.id", "junk"))) {
      producer.initTransactions();
      producer.beginTransaction();
      producer.send(new ProducerRecord<>(kafka.name(Topic.AUDIT), "east", new byte[1])).get();
      producer.abortTransaction();
    }
  }

  private Process startWorker(Fleet fleet, Path rows) throws IOException {
    String jars;
    try (Stream<Path> files = Files.list(Path.of(System.getProperty("connect.jars")))) {
      jars = files.map(Path::toString).collect(joining(File.pathSeparator));
    }
    Path standIns =
        TestJar.build(dir.resolve("stand-ins.jar"), jars, "RegistryAvroConverter", "RowSink");
    String login = Files.readString(fleet.kafkaConfig);
    String worker =
        """
        %s
        %s
        listeners=http://127.0.0.1:0
        offset.storage.file.filename=%s
        key.converter=org.apache.kafka.connect.json.JsonConverter
        value.converter=org.apache.kafka.connect.json.JsonConverter
        """
            .formatted(
                login, login.replaceAll("(?m)^(?=[a-z])", "consumer."), dir.resolve("offsets"));
    String sink =
        """
        %s
        name=audit
        connector.class=example.RowSink
        file=%s
        value.converter=example.RegistryAvroConverter
        value.converter.schema.registry.url=%s/registry
        """
            .formatted(Manual.blocks("audit.md", "properties").get(0), rows, fleet.up.url());
    return new ProcessBuilder(
            Product.JAVA,
            "-XX:TieredStopAtLevel=1",
            "-cp",
            standIns + File.pathSeparator + jars,
            "org.apache.kafka.connect.cli.ConnectStandalone",
            Files.writeString(dir.resolve("worker.properties"), worker).toString(),
            Files.writeString(dir.resolve("sink.properties"), sink).toString())
        .redirectErrorStream(true)
        .redirectOutput(Daemon.logs().resolve("connect.log").toFile())
        .start();
  }
}
