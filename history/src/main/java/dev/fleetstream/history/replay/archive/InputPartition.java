package dev.fleetstream.history.replay.archive;

import dev.fleetstream.avro.Position;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One partition of the hub or events topic. Each has its own order and its own store. */
public record InputPartition(Topic topic, int partition) {
  public static final InputPartition HUB = new InputPartition(Topic.HUB, 0);

  public static InputPartition of(Position position) {
    return position.getTopic().endsWith("." + Topic.EVENTS.suffix())
        ? new InputPartition(Topic.EVENTS, position.getPartition())
        : HUB;
  }

  public static InputPartition ofCluster(String cluster, int partitions) {
    return new InputPartition(Topic.EVENTS, FixedPartitioner.partitionOf(cluster, partitions));
  }

  public static List<InputPartition> all(int partitions) {
    return Stream.concat(
            Stream.of(HUB),
            IntStream.range(0, partitions).mapToObj(i -> new InputPartition(Topic.EVENTS, i)))
        .toList();
  }

  /** The key of its checkpoints. */
  public String key() {
    return (topic == Topic.HUB ? "placement/" : "reconcile/") + partition;
  }
}
