package dev.fleetstream.cli.run;

import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.AlterConfigPolicy;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Refuses what a service's docs forbid. A topic's prefix names the service. */
public final class ManagedServicePolicy implements CreateTopicPolicy, AlterConfigPolicy {
  static final List<String> refusedCreations = new CopyOnWriteArrayList<>();

  /** What all three let a topic set. */
  private static final Set<String> EDITABLE =
      Set.of(
          "cleanup.policy",
          "max.message.bytes",
          "message.timestamp.type",
          "retention.bytes",
          "retention.ms");

  @Override
  public void validate(CreateTopicPolicy.RequestMetadata request) {
    try {
      if (request.topic().startsWith("confluent.") && request.replicationFactor() != 3) {
        throw new PolicyViolationException("the replication factor must be 3");
      }
      check(request.topic(), request.configs());
    } catch (PolicyViolationException e) {
      refusedCreations.add(request.topic());
      throw e;
    }
  }

  @Override
  public void validate(AlterConfigPolicy.RequestMetadata request) {
    check(request.resource().name(), request.configs());
  }

  private static void check(String topic, Map<String, String> configs) {
    configs.forEach(
        (name, value) -> {
          if (!allows(topic.split("\\.", 2)[0], name, value)) {
            throw new PolicyViolationException(name + "=" + value + " is not allowed");
          }
        });
  }

  private static boolean allows(String service, String name, String value) {
    boolean common =
        EDITABLE.contains(name)
            && !(name.equals("max.message.bytes") && Long.parseLong(value) > 8 << 20);
    return switch (service) {
      case "confluent" ->
          common
              || name.equals("delete.retention.ms")
              || (name.equals("min.insync.replicas") && Integer.parseInt(value) <= 2)
              || (name.equals("segment.bytes") && Long.parseLong(value) >= 50 << 20);
      case "serverless" -> common;
      case "express" -> common || name.equals("delete.retention.ms");
      case "capped" -> !name.equals("retention.bytes");
      default -> true;
    };
  }

  @Override
  public void configure(Map<String, ?> configs) {}

  @Override
  public void close() {}
}
