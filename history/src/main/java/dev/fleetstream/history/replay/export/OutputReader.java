package dev.fleetstream.history.replay.export;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.history.replay.archive.InputPartition;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.avro.specific.SpecificRecordBase;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.jspecify.annotations.Nullable;

/** Reads what one task has written to one topic, grouped by the input record that caused it. */
final class OutputReader<T extends SpecificRecordBase> {
  private static final Pattern INPUT = Pattern.compile("(\\d{1,9})-(\\d{1,18})");

  /**
   * For a record without an input header, which the topology did not write. It is grouped with the
   * one before it.
   */
  private static final long NO_INPUT = -1;

  private static final long ELSEWHERE = -2;

  private final Class<T> type;
  private final InputPartition inputPartition;
  private final SharedConsumer.Reader reader;
  private boolean complete;
  private @Nullable ConsumerRecord<String, byte[]> head;
  private long headInput;

  /**
   * Starts at or before the records for {@code firstInput}.
   *
   * @param complete whether retention has removed nothing from the topic
   */
  OutputReader(
      Class<T> type,
      InputPartition inputPartition,
      SharedConsumer.Reader reader,
      long firstInput,
      boolean complete) {
    this.type = type;
    this.inputPartition = inputPartition;
    this.reader = reader;
    this.complete = complete;
    advance();
    while (head != null && firstInput > 0 && headInput < firstInput) {
      this.complete |= headInput != NO_INPUT;
      advance();
    }
  }

  /** Whether it is certain that retention has taken none of the next input's records. */
  boolean isComplete() {
    return complete;
  }

  boolean isExhausted() {
    return head == null;
  }

  List<T> takeFor(long input) {
    List<T> records = new ArrayList<>();
    while (head != null && headInput <= input) {
      InputReader.decode(type, head).ifPresent(records::add);
      complete = true;
      advance();
    }
    return records;
  }

  private void advance() {
    do {
      head = reader.next();
      headInput = head == null ? NO_INPUT : inputOf(head);
    } while (headInput == ELSEWHERE);
  }

  private long inputOf(ConsumerRecord<String, byte[]> record) {
    if (Topic.HUB_KEY.equals(record.key()) != inputPartition.equals(InputPartition.HUB)) {
      return ELSEWHERE;
    }
    Header header = record.headers().lastHeader(Topic.INPUT_HEADER);
    Matcher input =
        INPUT.matcher(
            header == null || header.value() == null ? "" : new String(header.value(), UTF_8));
    if (!input.matches()) {
      return NO_INPUT;
    }
    return Integer.parseInt(input.group(1)) == inputPartition.partition()
        ? Long.parseLong(input.group(2))
        : ELSEWHERE;
  }
}
