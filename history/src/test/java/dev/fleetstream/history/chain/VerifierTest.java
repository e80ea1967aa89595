package dev.fleetstream.history.chain;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.Position;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.registry.RegistryAddress;
import dev.fleetstream.kafka.registry.SchemaSetup;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.wire.SchemaCatalog;
import dev.fleetstream.schemas.wire.SchemaIds;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import dev.fleetstream.testkit.TestBroker;
import dev.fleetstream.testkit.TestRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericData;
import org.apache.avro.generic.GenericRecord;
import org.apache.avro.message.BinaryMessageEncoder;
import org.apache.avro.message.RawMessageEncoder;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.producer.KafkaProducer;
import org.apache.kafka.clients.producer.ProducerRecord;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class VerifierTest {
  private final List<AuditRecord> chain = new ArrayList<>();

  @BeforeEach
  void writeFive() {
    WireFormat.trustGeneratedClasses();
    for (int i = 0; i < 5; i++) {
      chain.add(after(i == 0 ? null : chain.get(i - 1), "real"));
    }
  }

  @Test
  void anUntouchedChainIsIntact() {
    VerificationResult result = verify(0);

    assertThat(result.breaches()).isEmpty();
    assertThat(result.chains()).containsExactly(new VerificationResult.Span(1, 5, head(4)));
  }

  @Test
  void aChangedRecordIsFound() {
    chain.get(2).setReason("edited");

    assertThat(breaches(0)).containsExactly("Changed at 2: record 3 does not match its hash");
  }

  @Test
  void aChangedRecordWithANewHashIsFoundAtTheNext() {
    chain.set(2, after(chain.get(1), "edited"));

    assertThat(breaches(0))
        .singleElement()
        .asString()
        .startsWith("Changed at 3: record 4 was chained to another");
  }

  @Test
  void removedRecordsAreFound() {
    chain.subList(1, 3).clear();

    assertThat(breaches(0)).containsExactly("Removed at 1: records 2 to 3 are missing");
  }

  @Test
  void onlyRetentionExcusesAMissingStart() {
    chain.remove(0);

    assertThat(breaches(0)).containsExactly("Removed at 0: record 1 is missing");
    assertThat(breaches(1)).isEmpty();
  }

  @Test
  void anInsertedRecordIsFoundOnceThoughItFitsTheOneBefore() {
    chain.add(2, after(chain.get(1), "forged"));

    assertThat(breaches(0)).containsExactly("Inserted at 3: record 3 comes after record 3");
  }

  @Test
  void aRepeatedRecordIsFoundAndDoesNotBecomeTheHead() {
    ChainHead last = head(4);
    chain.add(chain.get(1));

    assertThat(breaches(0)).containsExactly("Inserted at 5: record 2 comes after record 5");
    assertThat(verify(0).chains().get(0).head()).isEqualTo(last);
  }

  @Test
  void aCutOrRewrittenEndIsFoundOnlyWithAKeptHead() {
    ChainHead kept = head(4);
    assertThat(breaches(0, kept)).isEmpty();

    chain.subList(3, 5).clear();
    assertThat(breaches(0)).isEmpty();
    assertThat(breaches(0, kept))
        .containsExactly("Removed at 4: record 5, the kept head, is missing");

    chain.add(after(chain.get(2), "forged"));
    chain.add(after(chain.get(3), "forged"));
    assertThat(breaches(0)).isEmpty();
    assertThat(breaches(0, kept)).singleElement().asString().contains("rewritten");

    chain.clear();
    assertThat(breaches(0, kept)).singleElement().asString().contains("missing");
  }

  @Test
  void whatIsNoRecordOfTheChainIsFound() {
    ChainVerifier verifier = new ChainVerifier(List.of(0L), "east", List.of());
    byte[] first = WireFormat.encode(chain.get(0));

    verifier.accept(new ConsumerRecord<>("audit", 0, 0, "east", new byte[] {1}));
    verifier.accept(new ConsumerRecord<>("audit", 0, 1, "west", first));
    verifier.accept(
        new ConsumerRecord<>("audit", 0, 2, "east", Arrays.copyOf(first, first.length + 1)));

    assertThat(verifier.finish().breaches())
        .map(Breach::kind)
        .containsExactly(Breach.Kind.Unreadable, Breach.Kind.Inserted, Breach.Kind.Changed);
  }

  @Test
  void aRecordIsHashedWithTheSchemaThatWroteIt() throws IOException {
    Schema current = AuditRecord.getClassSchema();
    Schema older =
        Schema.createRecord(
            current.getName(),
            null,
            current.getNamespace(),
            false,
            current.getFields().stream()
                .filter(field -> !field.hasDefaultValue())
                .map(field -> new Schema.Field(field, field.schema()))
                .toList());
    GenericRecord record = new GenericData.Record(older);
    older.getFields().forEach(field -> record.put(field.name(), chain.get(0).get(field.name())));
    record.put("time", 0L);
    record.put("hash", "");
    record.put("hash", hash(record));
    KafkaSettings kafka = topics();
    try (TestRegistry registry = new TestRegistry(1)) {
      int id = registry.register(kafka.subject(Topic.AUDIT), older.toString());
      SchemaCatalog.use(
          SchemaSetup.ensure(kafka, RegistryAddress.parse(registry.url(), TestRegistry.LOGIN)));
      ByteArrayOutputStream value = new ByteArrayOutputStream();
      value.write(ByteBuffer.allocate(WireFormat.HEADER).putInt(1, id).array());
      new RawMessageEncoder<>(chain.get(0).getSpecificData(), older).encode(record, value);
      AuditRecord read = WireFormat.decode(AuditRecord.class, value.toByteArray());
      send(kafka, Stream.of(value.toByteArray(), WireFormat.encode(after(read, "newer"))));

      VerificationResult result = new AuditTopic(kafka).verify(null, List.of());

      assertThat(result.breaches()).isEmpty();
      assertThat(result.chains()).map(VerificationResult.Span::records).containsExactly(2L);
    } finally {
      SchemaCatalog.use(SchemaIds.BUILT_IN);
    }
  }

  @Test
  void aTopicIsVerifiedFromWhereRetentionHasLeftIt() throws Exception {
    KafkaSettings kafka = topics();
    send(kafka, chain.stream().map(WireFormat::encode));
    try (Admin admin = kafka.admin()) {
      TopicPartition partition =
          new TopicPartition(
              kafka.name(Topic.AUDIT),
              FixedPartitioner.partitionOf("east", TopicSetup.DEFAULT_PARTITIONS));
      admin.deleteRecords(Map.of(partition, RecordsToDelete.beforeOffset(2))).all().get();
    }
    List<VerificationResult.Span> rest = List.of(new VerificationResult.Span(3, 3, head(4)));
    AuditTopic topic = new AuditTopic(kafka);

    assertThat(topic.verify(null, List.of(head(1))))
        .isEqualTo(new VerificationResult(rest, List.of(), 0, List.of(), true));
    assertThat(topic.verify("east", List.of(head(0))))
        .isEqualTo(new VerificationResult(rest, List.of(), 0, List.of(head(0)), true));
  }

  private static KafkaSettings topics() {
    KafkaSettings kafka =
        new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
    TopicSetup.ensure(kafka);
    return kafka;
  }

  private static void send(KafkaSettings kafka, Stream<byte[]> values) {
    try (KafkaProducer<String, byte[]> producer = kafka.producer(Map.of())) {
      values.forEach(
          value -> {
            var unused =
                producer.send(new ProducerRecord<>(kafka.name(Topic.AUDIT), "east", value));
          });
    }
  }

  private ChainHead head(int index) {
    return new ChainHead("east", chain.get(index).getSequence(), index, chain.get(index).getHash());
  }

  private VerificationResult verify(long logStart, ChainHead... kept) {
    ChainVerifier verifier = new ChainVerifier(List.of(logStart), null, List.of(kept));
    for (int i = 0; i < chain.size(); i++) {
      verifier.accept(
          new ConsumerRecord<>("audit", 0, logStart + i, "east", WireFormat.encode(chain.get(i))));
    }
    return verifier.finish();
  }

  private List<String> breaches(long logStart, ChainHead... kept) {
    return verify(logStart, kept).breaches().stream()
        .map(breach -> breach.kind() + " at " + breach.offset() + ": " + breach.message())
        .toList();
  }

  private static AuditRecord after(AuditRecord previous, String reason) {
    AuditRecord record =
        AuditRecord.newBuilder()
            .setId("id")
            .setTime(Instant.EPOCH)
            .setCluster("east")
            .setPlugin("dns")
            .setRevision(1)
            .setAction(Action.Apply)
            .setReason(reason)
            .setCause(new Position("events", 0, 0L))
            .setDiff(List.of(new FieldChange("/data/a", "\"é\"", null)))
            .setSequence(previous == null ? 1 : previous.getSequence() + 1)
            .setHash("")
            .setPrevHash(previous == null ? "" : previous.getHash())
            .build();
    record.setHash(hash(record));
    return record;
  }

  /** As the schema's documentation says, with Avro's own encoder. */
  private static String hash(GenericRecord record) {
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    try {
      new BinaryMessageEncoder<>(new AuditRecord().getSpecificData(), record.getSchema())
          .encode(record, bytes);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return Sha256.of(bytes.toByteArray());
  }
}
