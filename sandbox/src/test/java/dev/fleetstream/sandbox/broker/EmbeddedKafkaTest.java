package dev.fleetstream.sandbox.broker;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.sandbox.OtherJvm;
import dev.fleetstream.sandbox.host.FolderLock;
import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import jdk.jfr.Recording;
import jdk.jfr.consumer.RecordingFile;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.config.ConfigResource;
import org.apache.kafka.common.record.internal.FileRecords;
import org.apache.kafka.common.serialization.StringDeserializer;
import org.apache.kafka.common.serialization.StringSerializer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class EmbeddedKafkaTest {
  @TempDir Path dir;

  @Test
  void recordsSurviveACrashAndARestartOnOtherPorts() throws Exception {
    String large = "x".repeat(5 * 1024 * 1024);
    try (OtherJvm other = new OtherJvm("kafka", dir)) {
      String servers = other.awaitStarted();
      createTopic(servers);
      commit(servers, large);

      assertThatThrownBy(() -> EmbeddedKafka.start(dir))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining(dir + " is in use");
    }

    try (EmbeddedKafka kafka = EmbeddedKafka.start(dir)) {
      commit(kafka.bootstrapServers(), "after");

      assertThatThrownBy(() -> EmbeddedKafka.start(dir)).hasMessageContaining("is in use");
    }

    int port = Loopback.freePort();
    try (EmbeddedKafka kafka = EmbeddedKafka.start(dir, port)) {
      assertThat(kafka.bootstrapServers()).isEqualTo("127.0.0.1:" + port);
      assertThat(read(kafka.bootstrapServers(), 2))
          .extracting(String::length)
          .containsExactly(large.length(), "after".length());
    }
  }

  @Test
  void aCommitThatACrashInterruptsIsFinished() throws Exception {
    try (OtherJvm other = new OtherJvm("kafka", dir)) {
      String servers = other.awaitStarted();
      createTopic(servers);
      commit(servers, "decided");
      try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
        await()
            .until(
                () -> admin.describeTransactions(List.of("writer")).all().get().get("writer"),
                writer -> writer.state() == TransactionState.COMPLETE_COMMIT);
      }
    }
    // What is left says that the transaction commits, and has not told the topic yet.
    for (String partition : List.of("notes-0", "__transaction_state-0", "__transaction_state-1")) {
      dropLastBatch(dir.resolve("log/" + partition + "/00000000000000000000.log"));
    }

    try (EmbeddedKafka kafka = EmbeddedKafka.start(dir)) {
      assertThat(read(kafka.bootstrapServers(), 1)).containsExactly("decided");
    }
  }

  @Test
  void recordsOffsetsAndTransactionsAreSyncedAndOffsetsNeverExpire() throws Exception {
    Path syncs = dir.resolve("syncs.jfr");
    try (EmbeddedKafka kafka = EmbeddedKafka.start(dir);
        Admin admin = Admin.create(Map.of("bootstrap.servers", kafka.bootstrapServers()));
        Recording recording = new Recording()) {
      recording.enable("jdk.FileForce").withoutThreshold().withoutStackTrace();
      recording.start();
      createTopic(kafka.bootstrapServers());
      commit(kafka.bootstrapServers(), "synced");
      read(kafka.bootstrapServers(), 1);
      await()
          .until(
              () -> admin.describeTransactions(List.of("writer")).all().get().get("writer"),
              writer -> writer.state() == TransactionState.COMPLETE_COMMIT);
      recording.dump(syncs);

      List<String> synced =
          RecordingFile.readAllEvents(syncs).stream()
              .map(event -> String.valueOf(event.getString("path")))
              .filter(path -> path.endsWith(".log"))
              .toList();
      assertThat(synced)
          .filteredOn(path -> path.contains("notes-0"))
          .as("the record and its marker")
          .hasSize(2);
      assertThat(synced).filteredOn(path -> path.contains("__transaction_state")).hasSize(4);
      assertThat(synced).anyMatch(path -> path.contains("__consumer_offsets"));
      ConfigResource broker = new ConfigResource(ConfigResource.Type.BROKER, "1");
      Config config = admin.describeConfigs(List.of(broker)).values().get(broker).get();
      assertThat(
              Duration.ofMinutes(Long.parseLong(config.get("offsets.retention.minutes").value())))
          .isGreaterThan(Duration.ofDays(365_000));
    }
  }

  @Test
  void portInUseIsNamedAndTheFolderIsReleased() throws Exception {
    try (ServerSocket taken = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      assertThatThrownBy(() -> EmbeddedKafka.start(dir, taken.getLocalPort()))
          .isInstanceOf(SandboxException.class)
          .hasMessageContaining("127.0.0.1:" + taken.getLocalPort() + ": the port is in use");
    }
    FolderLock.acquire(dir).close();
  }

  @Test
  void fileInPlaceOfTheFolderIsNamed() throws Exception {
    Path file = Files.createFile(dir.resolve("file"));

    assertThatThrownBy(() -> EmbeddedKafka.start(file))
        .isInstanceOf(SandboxException.class)
        .hasMessageContainingAll(file.toString(), "file already exists");
  }

  private static void createTopic(String servers) throws Exception {
    try (Admin admin = Admin.create(Map.of("bootstrap.servers", servers))) {
      admin.createTopics(List.of(new NewTopic("notes", 1, (short) 1))).all().get();
    }
  }

  private static void dropLastBatch(Path segment) throws IOException {
    try (FileRecords records = FileRecords.open(segment.toFile())) {
      int last = 0;
      for (var batch : records.batches()) {
        last = batch.position();
      }
      records.truncateTo(last);
    }
  }

  private static void commit(String servers, String value) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers",
            servers,
            "transactional.id",
            "writer",
            "max.request.size",
            EmbeddedKafka.MAX_RECORD_BYTES);
    try (var producer =
        new KafkaProducer<>(settings, new StringSerializer(), new StringSerializer())) {
      producer.initTransactions();
      producer.beginTransaction();
      var unused = producer.send(new ProducerRecord<>("notes", value));
      producer.commitTransaction();
    }
  }

  private static List<String> read(String servers, int count) {
    Map<String, Object> settings =
        Map.of(
            "bootstrap.servers", servers,
            "group.id", "reader",
            "auto.offset.reset", "earliest",
            "isolation.level", "read_committed");
    List<String> values = new ArrayList<>();
    try (var consumer =
        new KafkaConsumer<>(settings, new StringDeserializer(), new StringDeserializer())) {
      consumer.subscribe(List.of("notes"));
      await()
          .atMost(Duration.ofMinutes(1))
          .pollInSameThread()
          .until(
              () -> {
                consumer.poll(Duration.ofMillis(200)).forEach(record -> values.add(record.value()));
                return values.size() >= count;
              });
    }
    return values;
  }
}
