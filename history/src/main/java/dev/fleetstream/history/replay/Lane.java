package dev.fleetstream.history.replay;

import dev.fleetstream.avro.Position;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** One partition of the hub or events topic. Each has its own order and its own store. */
public record Lane(Topic topic, int partition) {
  public static final Lane HUB = new Lane(Topic.HUB, 0);

  public static Lane of(Position position) {
    return position.getTopic().endsWith("." + Topic.EVENTS.suffix())
        ? new Lane(Topic.EVENTS, position.getPartition())
        : HUB;
  }

  public static Lane ofCluster(String cluster, int partitions) {
    return new Lane(Topic.EVENTS, FixedPartitioner.partitionOf(cluster, partitions));
  }

  public static List<Lane> all(int partitions) {
    return Stream.concat(
            Stream.of(HUB), IntStream.range(0, partitions).mapToObj(i -> new Lane(Topic.EVENTS, i)))
        .toList();
  }

  /** The key of its checkpoints. */
  String key() {
    return (topic == Topic.HUB ? "placement/" : "reconcile/") + partition;
  }
}
