package dev.fleetstream.cli.run;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.kafka.transaction.TransactionMonitor;
import dev.fleetstream.schemas.wire.Topic;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FenceProducersOptions;
import org.apache.kafka.clients.admin.NewPartitionReassignment;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** As {@link HangingTransactionTest}, and then the producer's transactional id expires. */
class ForgottenTransactionTest {
  private static final int LONGEST_MILLIS = 2_000;
  private static final Duration SOON = Duration.ofMillis(100);

  @Test
  void oneThatNoCoordinatorListsIsEndedOnlyAfterTheLongestTimeout(@TempDir Path dir)
      throws Exception {
    try (LocalBrokers brokers =
        new LocalBrokers(
            dir,
            Map.of(
                "offsets.topic.replication.factor", "1",
                "transaction.state.log.replication.factor", "1",
                "transaction.state.log.min.isr", "1",
                "transaction.max.timeout.ms", "" + LONGEST_MILLIS,
                "transaction.abort.timed.out.transaction.cleanup.interval.ms", "3600000",
                "transactional.id.expiration.ms", "4000",
                "transaction.remove.expired.transaction.cleanup.interval.ms", "200"))) {
      brokers.start(0);
      Admin admin = brokers.admin();
      KafkaSettings kafka = new KafkaSettings(brokers.address(), "forgotten");
      TopicPartition audit = new TopicPartition(kafka.name(Topic.AUDIT), 0);
      TopicSetup.ensureWithChangelogs(kafka);
      try (Producer<String, byte[]> producer =
          kafka.producer(
              Map.of(
                  "transactional.id",
                  kafka.group("reconciler") + "-1",
                  "transaction.timeout.ms",
                  LONGEST_MILLIS))) {
        // This has Kafka put its transaction log on the first broker.
        eventually()
            .ignoreExceptions()
            .untilAsserted(
                () ->
                    admin
                        .fenceProducers(
                            List.of("any"), new FenceProducersOptions().timeoutMs(LONGEST_MILLIS))
                        .all()
                        .get());
        brokers.start(1);
        admin
            .alterPartitionReassignments(
                Map.of(audit, Optional.of(new NewPartitionReassignment(List.of(1)))))
            .all()
            .get();
        eventually()
            .until(() -> admin.listPartitionReassignments().reassignments().get().isEmpty());
        producer.initTransactions();
        producer.beginTransaction();
        producer.send(new ProducerRecord<>(audit.topic(), 0, "key", new byte[1])).get();
        brokers.stop(1);
        producer.abortTransaction();
      }
      eventually().until(() -> admin.listTransactions().all().get().isEmpty());
      brokers.start(1);

      long start = System.nanoTime();
      try (TransactionMonitor watch =
              new TransactionMonitor(
                  kafka, "only", new TransactionMonitor.Timing(SOON, SOON, SOON));
          Consumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
        watch.start();
        eventually().until(() -> consumer.endOffsets(Set.of(audit)).get(audit) > 0);

        assertThat(Duration.ofNanos(System.nanoTime() - start).toMillis())
            .isGreaterThan(LONGEST_MILLIS);
      }
    }
  }

  private static ConditionFactory eventually() {
    return await().atMost(Duration.ofMinutes(1)).pollInSameThread();
  }
}
