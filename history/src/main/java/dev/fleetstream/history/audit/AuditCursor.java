package dev.fleetstream.history.audit;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Sha256;
import java.util.Arrays;
import java.util.List;
import java.util.regex.Pattern;

/**
 * A position in the audit topic: the next offset of each partition. It does not depend on an index,
 * so it stays valid after a rebuild and with any console.
 *
 * @param topic a hash of the topic's id, which differs once the topic is created again
 */
public record AuditCursor(String topic, List<Long> offsets) {
  public static final AuditCursor START = new AuditCursor("00000000", List.of());

  private static final Pattern TEXT = Pattern.compile("[0-9a-f]{8}(?:-[0-9]{1,18})*+");

  static AuditCursor in(String topicId, long[] offsets) {
    return new AuditCursor(abbreviate(topicId), Arrays.stream(offsets).boxed().toList());
  }

  /** Reads what {@link #toString} wrote. */
  public static AuditCursor parse(String text) {
    if (!TEXT.matcher(text).matches()) {
      throw new FleetstreamException(
          "\"%s\" is not a cursor. Use the \"cursor\" field of an audit record.".formatted(text));
    }
    String[] parts = text.split("-", -1);
    return new AuditCursor(parts[0], Arrays.stream(parts).skip(1).map(Long::valueOf).toList());
  }

  boolean isIn(String topicId) {
    return topic.equals(abbreviate(topicId));
  }

  /** 0 if the cursor is of an earlier topic of the same name. */
  long offset(String topicId, int partition) {
    return isIn(topicId) && partition < offsets.size() ? offsets.get(partition) : 0;
  }

  private static String abbreviate(String topicId) {
    return Sha256.of(topicId).substring(0, 8);
  }

  @Override
  public String toString() {
    return topic + offsets.stream().map(offset -> "-" + offset).collect(joining());
  }
}
