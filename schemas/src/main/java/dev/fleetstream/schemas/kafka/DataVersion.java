package dev.fleetstream.schemas.kafka;

import static java.nio.charset.StandardCharsets.UTF_8;

import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;
import org.jspecify.annotations.Nullable;

/**
 * The version of what a release writes, by which an earlier one knows to step aside.
 *
 * <p>A schema id cannot tell that. An unknown one may be another producer's stray, and a known one
 * may come from a registry that has later schemas, which Avro would read by dropping what is new.
 */
public final class DataVersion {
  /** Rises when a release changes a schema, or would decide the same log differently. */
  public static final int CURRENT = 2;

  /** On each record of the topics. Version 1 wrote none. */
  public static final String HEADER = "fleetstream-version";

  private static final byte[] STAMP = String.valueOf(CURRENT).getBytes(UTF_8);

  private DataVersion() {}

  public static Headers stamp(Headers headers) {
    return headers.add(HEADER, STAMP);
  }

  /**
   * Call it before anything is done with a record, even setting it aside.
   *
   * @throws LaterReleaseException if a later release wrote it
   */
  public static void requireKnown(ConsumerRecord<?, ?> record) {
    requireKnown(record.headers(), record.topic(), record.partition(), record.offset());
  }

  public static void requireKnown(Headers headers, String topic, int partition, long offset) {
    Header header = headers.lastHeader(HEADER);
    int version = parse(header == null ? null : header.value());
    if (version > CURRENT) {
      throw new LaterReleaseException(
          "the record at %s-%d offset %d".formatted(topic, partition, offset), version);
    }
  }

  /**
   * The same for what is kept outside the topics.
   *
   * @param stamp as from {@link #stamp()}; null if it has none
   */
  public static void requireKnown(byte @Nullable [] stamp, String what) {
    if (parse(stamp) > CURRENT) {
      throw new LaterReleaseException(what, parse(stamp));
    }
  }

  public static byte[] stamp() {
    return STAMP.clone();
  }

  private static int parse(byte @Nullable [] stamp) {
    try {
      return stamp == null ? 1 : Integer.parseInt(new String(stamp, UTF_8));
    } catch (NumberFormatException stray) {
      return 1;
    }
  }
}
