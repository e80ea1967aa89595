package dev.fleetstream.reconciler.input;

import java.util.OptionalLong;
import org.apache.kafka.common.TopicPartition;

/** What the topology has to know of its topics, and Kafka Streams does not tell a processor. */
public interface TopicBounds {
  /** The first offset that an input partition has now. Empty if Kafka does not answer. */
  OptionalLong start(TopicPartition partition);

  /** Where an input partition ended when this process started. */
  long endAtStartup(TopicPartition partition);

  /** The most that a record's key and value may take, on any topic. */
  int maxRecordBytes();
}
