package dev.fleetstream.schemas.kafka;

import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import java.util.HashMap;
import java.util.Map;
import org.apache.kafka.clients.consumer.ConsumerConfig;
import org.apache.kafka.clients.consumer.CooperativeStickyAssignor;
import org.jspecify.annotations.Nullable;

/**
 * The clusters that a watcher or an applier works for, and how it gets their partitions.
 *
 * @param agentOf null for the central services, which share all clusters that have no agent
 */
public record Remit(@Nullable String agentOf) {
  public static final Remit CENTRAL = new Remit(null);

  public boolean isCentral() {
    return agentOf == null;
  }

  public boolean covers(String cluster, Connection connection) {
    return connection.getType() == ConnectionType.Agent ? cluster.equals(agentOf) : isCentral();
  }

  /**
   * Settings for a consumer that subscribes. An agent is alone in a group, under a fixed instance
   * id: so Kafka keeps its offsets, and fences it once another agent starts for its cluster.
   */
  public Map<String, Object> member(KafkaSettings kafka, String service, String instance) {
    Map<String, Object> config =
        new HashMap<>(
            agentOf == null
                ? kafka.member(service, instance)
                : kafka.member("agent." + agentOf + "." + service, "agent"));
    // An eager rebalance would interrupt every cluster whenever a process comes or goes.
    config.put(
        ConsumerConfig.PARTITION_ASSIGNMENT_STRATEGY_CONFIG,
        (agentOf == null ? CooperativeStickyAssignor.class : OwnPartition.class).getName());
    if (agentOf != null) {
      config.put(OwnPartition.CLUSTER, agentOf);
    }
    return config;
  }
}
