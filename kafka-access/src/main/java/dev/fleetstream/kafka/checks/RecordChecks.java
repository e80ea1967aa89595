package dev.fleetstream.kafka.checks;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.kafka.client.ApplyingSince;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.OffsetResets;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.Check;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.schemas.wire.WireFormat;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.CloseOptions;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.clients.consumer.OffsetAndTimestamp;
import org.apache.kafka.common.TopicPartition;

/** The checks that read records: for dead letters, offset resets and a long Applying. */
record RecordChecks(KafkaSettings kafka, Instant now) {
  private static final Duration LOOK_BACK = Duration.ofHours(24);
  private static final Duration LONG_APPLYING = Duration.ofMinutes(10);
  private static final Duration TIMEOUT = Duration.ofSeconds(10);
  private static final int EXAMPLES = 3;

  List<Check> run() {
    List<Check> checks = new ArrayList<>();
    Tally letters = new Tally();
    Tally resets = new Tally();
    read(
            Topic.DEAD_LETTERS,
            now.minus(LOOK_BACK),
            record -> {
              Optional<DeadLetter> letter = decode(DeadLetter.class, record);
              boolean reset =
                  letter.filter(it -> it.getStage().equals(OffsetResets.STAGE)).isPresent();
              (reset ? resets : letters)
                  .add(record.timestamp(), letter.map(DeadLetter::getReason).orElse("unreadable"));
            })
        .ifPresent(checks::add);
    checks.add(
        letters.check(
            "dead letters",
            "Each record of %s has its reason. Check that nothing else writes to Fleetstream's topics."
                .formatted(kafka.name(Topic.DEAD_LETTERS))));
    checks.add(
        resets.check(
            "offset resets",
            "Nothing old was run again. Unless the services were stopped for days, find out why Kafka lost offsets or records."));
    checks.add(applying());
    return checks;
  }

  private Check applying() {
    Map<String, Long> since = new HashMap<>();
    Optional<Check> unfinished =
        read(
            Topic.STATUS,
            Instant.EPOCH,
            record -> {
              if (decode(StatusEntry.class, record).filter(ApplyingSince::isApplying).isPresent()) {
                since.put(String.valueOf(record.key()), ApplyingSince.of(record));
              } else {
                since.remove(record.key());
              }
            });
    if (unfinished.isPresent()) {
      return unfinished.get();
    }
    since.values().removeIf(time -> time > now.minus(LONG_APPLYING).toEpochMilli());
    String limit = "Applying for over " + LONG_APPLYING.toMinutes() + " minutes";
    if (since.isEmpty()) {
      return Check.passed("installations", "none has been " + limit);
    }
    String longest =
        since.entrySet().stream()
            .sorted(Map.Entry.comparingByValue())
            .limit(EXAMPLES)
            .map(
                it ->
                    it.getKey().replaceFirst("^installation/", "")
                        + " since "
                        + time(it.getValue()))
            .collect(joining(", "));
    return Check.warning(
        "installations",
        "%d %s been %s: %s"
            .formatted(since.size(), since.size() == 1 ? "has" : "have", limit, longest),
        "`fleetstream status` says what each waits for. Check that an applier runs and keeps up.");
  }

  /** Returns a warning if the end was not reached. */
  private Optional<Check> read(
      Topic topic, Instant since, Consumer<ConsumerRecord<String, byte[]>> visitor) {
    TopicPartition partition = new TopicPartition(kafka.name(topic), 0);
    KafkaConsumer<String, byte[]> consumer = kafka.consumer(Map.of());
    try {
      consumer.assign(List.of(partition));
      long end = requireNonNull(consumer.endOffsets(List.of(partition), TIMEOUT).get(partition));
      OffsetAndTimestamp first =
          consumer.offsetsForTimes(Map.of(partition, since.toEpochMilli()), TIMEOUT).get(partition);
      consumer.seek(partition, first == null ? end : first.offset());
      long deadline = System.nanoTime() + TIMEOUT.toNanos();
      while (consumer.position(partition, TIMEOUT) < end) {
        if (System.nanoTime() - deadline > 0) {
          return Optional.of(
              Check.warning(
                  topic.suffix(),
                  "%s could not be read to its end in %d s"
                      .formatted(partition.topic(), TIMEOUT.toSeconds()),
                  "Run doctor nearer to Kafka, or use the metrics."));
        }
        for (ConsumerRecord<String, byte[]> record : consumer.poll(Duration.ofMillis(100))) {
          VersionHeader.requireKnown(record);
          visitor.accept(record);
        }
      }
      return Optional.empty();
    } catch (LaterReleaseException e) {
      return Optional.of(
          Check.warning(
              topic.suffix(), String.valueOf(e.getMessage()), "Run the doctor of that release."));
    } finally {
      consumer.close(CloseOptions.timeout(Duration.ZERO));
    }
  }

  private static <T extends SpecificRecordBase> Optional<T> decode(
      Class<T> type, ConsumerRecord<String, byte[]> record) {
    try {
      return Optional.ofNullable(record.value()).map(value -> WireFormat.decode(type, value));
    } catch (FleetstreamException unreadable) {
      return Optional.empty();
    }
  }

  private static Instant time(long millis) {
    return Instant.ofEpochMilli(millis).truncatedTo(ChronoUnit.SECONDS);
  }

  private static final class Tally {
    private long count;
    private String last = "";

    void add(long timestamp, String reason) {
      count++;
      last = "at " + time(timestamp) + ": " + reason.substring(0, Math.min(300, reason.length()));
    }

    Check check(String subject, String remedy) {
      String period = " in the last " + LOOK_BACK.toHours() + " hours";
      return count == 0
          ? Check.passed(subject, "none" + period)
          : Check.warning(subject, count + period + ", the last " + last, remedy);
    }
  }
}
