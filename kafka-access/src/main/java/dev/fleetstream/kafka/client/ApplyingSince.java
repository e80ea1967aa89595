package dev.fleetstream.kafka.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.StatusEntry;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.apache.kafka.common.header.Header;
import org.apache.kafka.common.header.Headers;

/**
 * The header of a status record that says when its installation became Applying. The record's own
 * time changes with each new message, and compaction removes the earlier records.
 */
public final class ApplyingSince {
  private static final String HEADER = "fleetstream-applying-since";

  private ApplyingSince() {}

  public static boolean isApplying(StatusEntry entry) {
    return entry.getInstallation() != null
        && entry.getInstallation().getState() == InstallationState.Applying;
  }

  public static void stamp(Headers headers, long millis) {
    headers.add(HEADER, Long.toString(millis).getBytes(UTF_8));
  }

  /** In milliseconds since 1970. A record without the header counts from its own time. */
  public static long of(ConsumerRecord<?, ?> record) {
    Header header = record.headers().lastHeader(HEADER);
    String text = header == null || header.value() == null ? "" : new String(header.value(), UTF_8);
    return text.matches("\\d{1,18}") ? Long.parseLong(text) : record.timestamp();
  }
}
