package dev.fleetstream.schemas.kafka;

import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerPartitionAssignor;
import org.apache.kafka.common.Cluster;
import org.apache.kafka.common.Configurable;
import org.apache.kafka.common.TopicPartition;

/** How an agent, the only member of its group, assigns itself its cluster's partition. */
public final class OwnPartition implements ConsumerPartitionAssignor, Configurable {
  static final String CLUSTER = "fleetstream.agent.cluster";

  private String cluster = "";

  @Override
  public void configure(Map<String, ?> settings) {
    cluster = String.valueOf(settings.get(CLUSTER));
  }

  @Override
  public String name() {
    return "own-partition";
  }

  @Override
  public GroupAssignment assign(Cluster metadata, GroupSubscription group) {
    Map<String, Assignment> assignments = new HashMap<>();
    group
        .groupSubscription()
        .forEach(
            (member, subscription) ->
                assignments.put(member, new Assignment(own(metadata, subscription))));
    return new GroupAssignment(assignments);
  }

  private List<TopicPartition> own(Cluster metadata, Subscription subscription) {
    return subscription.topics().stream()
        .filter(metadata.topics()::contains)
        .map(
            topic ->
                new TopicPartition(
                    topic, Topic.partitionOf(cluster, metadata.partitionCountForTopic(topic))))
        .toList();
  }
}
