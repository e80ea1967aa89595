package dev.fleetstream.reconciler.input;

import java.util.OptionalLong;
import org.apache.kafka.common.TopicPartition;

/** The same bounds for every partition. */
public record FixedBounds(long start, long end, int maxRecordBytes) implements TopicBounds {
  @Override
  public OptionalLong start(TopicPartition partition) {
    return OptionalLong.of(start);
  }

  @Override
  public long endAtStartup(TopicPartition partition) {
    return end;
  }
}
