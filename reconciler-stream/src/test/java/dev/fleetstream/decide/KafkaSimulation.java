package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.BooleanSupplier;
import java.util.stream.IntStream;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;

/** The model fleet in the place of the watchers and the applier, around a real Kafka. */
public final class KafkaSimulation extends ModelFleet implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** How many records the models have published. */
  public long sent;

  private final KafkaSettings kafka;
  private final KafkaProducer<String, byte[]> producer;
  private final KafkaConsumer<String, byte[]> consumer;

  public KafkaSimulation(KafkaSettings kafka) {
    this.kafka = kafka;
    WireFormat.trustGeneratedClasses();
    int partitions = TopicSetup.ensure(kafka).partitions();
    producer = kafka.producer(Map.of());
    consumer = kafka.consumer(Map.of());
    List<TopicPartition> read = new ArrayList<>();
    for (Topic topic : List.of(Topic.COMMANDS, Topic.WATCHES, Topic.STATUS)) {
      IntStream.range(0, topic.hasOnePartition() ? 1 : partitions)
          .forEach(partition -> read.add(new TopicPartition(kafka.name(topic), partition)));
    }
    consumer.assign(read);
    hub.list();
  }

  public void runUntil(BooleanSupplier done) {
    runUntil(PATIENCE, done);
  }

  public void runUntil(Duration patience, BooleanSupplier done) {
    long deadline = System.nanoTime() + patience.toNanos();
    do {
      assertThat(System.nanoTime() - deadline)
          .as("still waiting, with %s", installations.values().stream().limit(10).toList())
          .isNegative();
      publish();
      consumer.poll(Duration.ofMillis(10)).forEach(this::receive);
    } while (!done.getAsBoolean());
  }

  /** Sends what the watches have seen. */
  public void publish() {
    while (!hub.watch.isEmpty()) {
      send(Topic.HUB, Topic.HUB_KEY, hub.watch.remove());
    }
    for (ModelCluster cluster : clusters.values()) {
      while (!cluster.watch.isEmpty()) {
        send(Topic.EVENTS, cluster.name, cluster.watch.remove());
      }
    }
  }

  @Override
  public void close() {
    consumer.close(CloseOptions.timeout(Duration.ZERO));
    producer.close();
  }

  private void receive(ConsumerRecord<String, byte[]> record) {
    String key = record.key();
    if (record.topic().equals(kafka.name(Topic.STATUS))) {
      show(
          key,
          record.value() == null ? null : WireFormat.decode(StatusEntry.class, record.value()));
    } else if (record.topic().equals(kafka.name(Topic.WATCHES))) {
      follow(key, WireFormat.decode(WatchPlan.class, record.value()));
    } else {
      Outcome outcome = answer(WireFormat.decode(Command.class, record.value()));
      if (key.equals(Topic.HUB_KEY)) {
        send(Topic.HUB, key, HubEvent.newBuilder().setOutcome(outcome).build());
      } else {
        send(Topic.EVENTS, key, ClusterEvent.newBuilder().setOutcome(outcome).build());
      }
    }
  }

  private void send(Topic topic, String key, SpecificRecordBase value) {
    sent++;
    var unused =
        producer.send(new ProducerRecord<>(kafka.name(topic), key, WireFormat.encode(value)));
  }
}
