package dev.fleetstream.kafka.client;

import static java.util.stream.Collectors.toMap;

import dev.fleetstream.schemas.wire.Topic;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.TopicPartition;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Commits offset 0 for the appliers on each partition that has never held a command. An applier
 * that first starts after the reconciler can then tell that from having lost its offsets.
 */
public final class FirstOffsets {
  private static final Logger LOG = LoggerFactory.getLogger(FirstOffsets.class);

  private FirstOffsets() {}

  /** To be called before any command is written. */
  public static void commit(KafkaSettings kafka, Layout layout, Admin admin) {
    Map<TopicPartition, OffsetSpec> ends =
        IntStream.range(0, layout.partitions())
            .mapToObj(partition -> new TopicPartition(kafka.name(Topic.COMMANDS), partition))
            .collect(toMap(partition -> partition, partition -> OffsetSpec.latest()));
    Map<TopicPartition, OffsetAndMetadata> empty = new HashMap<>();
    try {
      admin
          .listOffsets(ends)
          .all()
          .get()
          .forEach(
              (partition, end) -> {
                if (end.offset() == 0) {
                  empty.put(partition, new OffsetAndMetadata(0));
                }
              });
      if (!empty.isEmpty()) {
        admin.alterConsumerGroupOffsets(kafka.group("applier"), empty).all().get();
      }
    } catch (ExecutionException e) {
      // Kafka refuses this while the group has a member, which then commits for itself.
      LOG.debug("cannot commit the appliers' first offsets: {}", e.getMessage());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
