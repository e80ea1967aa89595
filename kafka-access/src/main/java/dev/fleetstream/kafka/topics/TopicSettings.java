package dev.fleetstream.kafka.topics;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * What the operator asks of the topics. Where a part is null, existing topics stay as they are and
 * new ones get the default.
 *
 * @param retention of the topics that are not compacted, but for the audit topic
 */
public record TopicSettings(
    @Nullable Integer partitions,
    @Nullable Integer replicationFactor,
    @Nullable Duration retention,
    @Nullable Duration auditRetention) {
  public static final TopicSettings NONE = new TopicSettings(null, null, null, null);

  /** A retention, as Kafka spells it. */
  public static final Duration FOREVER = Duration.ofMillis(-1);
}
