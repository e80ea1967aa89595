package dev.fleetstream.kafka.client;

import dev.fleetstream.schemas.wire.DataVersion;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/** The {@link DataVersion} on each record of the topics. Version 1 wrote none. */
public final class VersionHeader {
  public static final String NAME = "fleetstream-version";

  private VersionHeader() {}

  public static Headers stamp(Headers headers) {
    return headers.add(NAME, DataVersion.stamp());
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
    Header header = headers.lastHeader(NAME);
    int version = DataVersion.parse(header == null ? null : header.value());
    if (version > DataVersion.CURRENT) {
      throw new LaterReleaseException(
          "the record at %s-%d offset %d".formatted(topic, partition, offset), version);
    }
  }
}
