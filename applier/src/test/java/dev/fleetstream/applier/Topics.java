package dev.fleetstream.applier;

import static org.awaitility.Awaitility.await;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.kafka.client.FirstOffsets;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.clients.producer.Producer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.awaitility.core.ConditionFactory;

/**
 * Stands where the topology does: writes commands, all to one partition, and reads what returns.
 */
public final class Topics implements AutoCloseable {
  public final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());

  private final Layout layout = TopicSetup.ensure(kafka);
  private final Producer<String, byte[]> producer = kafka.producer(Map.of());
  private final Consumer<String, byte[]> consumer = kafka.consumer(Map.of());
  public final Admin admin = kafka.admin();
  private final List<ConsumerRecord<String, byte[]>> seen = new ArrayList<>();

  public Topics() {
    FirstOffsets.commit(kafka, layout, admin);
    Stream<TopicPartition> events =
        IntStream.range(0, layout.partitions())
            .mapToObj(i -> new TopicPartition(kafka.name(Topic.EVENTS), i));
    Stream<TopicPartition> others =
        Stream.of(Topic.HUB, Topic.DEAD_LETTERS)
            .map(topic -> new TopicPartition(kafka.name(topic), 0));
    consumer.assign(Stream.concat(events, others).toList());
  }

  public static ConditionFactory soon() {
    return await()
        .pollInSameThread()
        .pollInterval(Duration.ofMillis(10))
        .atMost(Duration.ofSeconds(90));
  }

  public ProducerRecord<String, byte[]> record(Command command) {
    return new ProducerRecord<>(
        kafka.name(Topic.COMMANDS),
        0,
        command.getHeader().getCluster(),
        WireFormat.encode(command));
  }

  public void send(Command... commands) {
    Stream.of(commands).map(this::record).forEach(this::send);
  }

  public void send(ProducerRecord<String, byte[]> record) {
    var unused = producer.send(record);
    producer.flush();
  }

  /** Sends the command and awaits the outcome of this delivery. */
  public Outcome run(Command command) {
    int earlier = outcomes(command).size();
    send(command);
    return soon().until(() -> outcomes(command), all -> all.size() > earlier).get(earlier);
  }

  public Outcome awaitOutcome(Command command) {
    return soon().until(() -> outcomes(command), all -> !all.isEmpty()).get(0);
  }

  /** Looks only on the topic, and under the key, where the command's outcomes belong. */
  public List<Outcome> outcomes(Command command) {
    String cluster = command.getHeader().getCluster();
    boolean hub = cluster.equals(Topic.HUB_KEY);
    return read(hub ? Topic.HUB : Topic.EVENTS)
        .filter(record -> cluster.equals(record.key()))
        .map(
            record ->
                hub
                    ? WireFormat.decode(HubEvent.class, record.value()).getOutcome()
                    : WireFormat.decode(ClusterEvent.class, record.value()).getOutcome())
        .filter(outcome -> outcome.getCommand().equals(command.getHeader()))
        .toList();
  }

  public List<DeadLetter> deadLetters() {
    return read(Topic.DEAD_LETTERS)
        .map(record -> WireFormat.decode(DeadLetter.class, record.value()))
        .toList();
  }

  public long end() {
    TopicPartition commands = new TopicPartition(kafka.name(Topic.COMMANDS), 0);
    return consumer.endOffsets(List.of(commands)).get(commands);
  }

  public long committed() throws Exception {
    OffsetAndMetadata offset = committedPosition();
    return offset == null ? 0 : offset.offset();
  }

  public OffsetAndMetadata committedPosition() throws Exception {
    return admin
        .listConsumerGroupOffsets(kafka.group("applier"))
        .partitionsToOffsetAndMetadata()
        .get()
        .get(new TopicPartition(kafka.name(Topic.COMMANDS), 0));
  }

  private Stream<ConsumerRecord<String, byte[]>> read(Topic topic) {
    consumer.poll(Duration.ofMillis(5)).forEach(seen::add);
    return seen.stream().filter(record -> record.topic().equals(kafka.name(topic)));
  }

  @Override
  public void close() {
    producer.close();
    consumer.close();
    admin.close();
  }
}
