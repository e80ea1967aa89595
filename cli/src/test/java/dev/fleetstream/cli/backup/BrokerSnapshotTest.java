package dev.fleetstream.cli.backup;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.sandbox.broker.EmbeddedKafka;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.zip.ZipEntry;
import java.util.zip.ZipFile;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class BrokerSnapshotTest {
  private static final List<String> TOPICS = List.of("a", "z");
  private static final Map<String, Object> TRANSACTIONAL = Map.of("transactional.id", "writer");

  @TempDir Path dir;

  @Test
  void aCopyOfABusyBrokerSplitsNoTransaction() throws Exception {
    AtomicInteger committed = new AtomicInteger();
    AtomicBoolean stop = new AtomicBoolean();
    int atSnapshot;
    try (EmbeddedKafka broker = EmbeddedKafka.start(dir.resolve("old/kafka"));
        Admin admin = settings(broker).admin();
        KafkaProducer<String, byte[]> producer = settings(broker).producer(TRANSACTIONAL)) {
      admin
          .createTopics(TOPICS.stream().map(name -> new NewTopic(name, 1, (short) 1)).toList())
          .all()
          .get();
      producer.initTransactions();
      CompletableFuture<?> writer =
          CompletableFuture.runAsync(
              () -> {
                while (!stop.get()) {
                  producer.beginTransaction();
                  for (String topic : TOPICS) {
                    var unused = producer.send(new ProducerRecord<>(topic, new byte[100]));
                  }
                  producer.commitTransaction();
                  committed.incrementAndGet();
                }
              });
      await().atMost(Duration.ofMinutes(1)).until(() -> committed.get() > 5);
      try (BrokerSnapshot snapshot = BrokerSnapshot.take(dir.resolve("old"));
          BackupWriter backup =
              new BackupWriter(
                  dir.resolve("backup"), new BackupHeader("", 1, "", "", "", "", "", Map.of()))) {
        atSnapshot = committed.get();
        await().atMost(Duration.ofMinutes(1)).until(() -> committed.get() > atSnapshot + 5);
        snapshot.addTo(backup);
        backup.commit();
      } finally {
        stop.set(true);
        writer.join();
      }
    }
    unpack();

    try (EmbeddedKafka broker = EmbeddedKafka.start(dir.resolve("data/kafka"));
        KafkaProducer<String, byte[]> producer = settings(broker).producer(TRANSACTIONAL)) {
      producer.initTransactions();
      assertThat(count(broker, "a")).isEqualTo(count(broker, "z")).isBetween(6, atSnapshot + 1);
    }
  }

  private void unpack() throws IOException {
    try (ZipFile zip = new ZipFile(dir.resolve("backup").toFile())) {
      for (ZipEntry entry : zip.stream().toList()) {
        Files.createDirectories(dir.resolve(entry.getName()).getParent());
        Files.copy(zip.getInputStream(entry), dir.resolve(entry.getName()));
      }
    }
  }

  private static int count(EmbeddedKafka broker, String topic) {
    List<TopicPartition> partition = List.of(new TopicPartition(topic, 0));
    try (KafkaConsumer<String, byte[]> consumer = settings(broker).consumer(Map.of())) {
      consumer.assign(partition);
      long end = consumer.endOffsets(partition).get(partition.get(0));
      int count = 0;
      while (consumer.position(partition.get(0)) < end) {
        count += consumer.poll(Duration.ofMillis(100)).count();
      }
      return count;
    }
  }

  private static KafkaSettings settings(EmbeddedKafka broker) {
    return new KafkaSettings(broker.bootstrapServers(), "unused");
  }
}
