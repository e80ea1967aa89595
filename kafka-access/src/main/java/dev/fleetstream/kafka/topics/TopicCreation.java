package dev.fleetstream.kafka.topics;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static org.apache.kafka.common.config.TopicConfig.MIN_IN_SYNC_REPLICAS_CONFIG;
import static org.apache.kafka.common.config.TopicConfig.RETENTION_BYTES_CONFIG;

import dev.fleetstream.kafka.client.AdminRequests;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.schemas.FleetstreamException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidReplicationFactorException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Creates topics. The request holds only settings that Confluent Cloud and MSK all accept. Any
 * other is a change of its own afterwards, so that no kind of refusal can stop a start.
 */
record TopicCreation(Admin admin) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicCreation.class);
  private static final int DEFAULT_REPLICAS = 3;

  record Plan(String name, int partitions, Map<String, String> config) {
    Plan without(String setting) {
      Map<String, String> rest = new HashMap<>(config);
      rest.remove(setting);
      return new Plan(name, partitions, rest);
    }
  }

  /**
   * Topics that another service has just created count as done.
   *
   * @param replicas null for three, or as many as Kafka can place
   */
  void create(List<Plan> plans, @Nullable Integer replicas)
      throws ExecutionException, InterruptedException, TimeoutException {
    if (plans.isEmpty()) {
      return;
    }
    // The live brokers do not tell the number: Kafka also places replicas on one that restarts.
    int asked = requireNonNullElse(replicas, DEFAULT_REPLICAS);
    for (List<Plan> left = plans; !left.isEmpty(); ) {
      Map<String, KafkaFuture<Void>> answers = request(left, asked);
      List<Plan> again = new ArrayList<>();
      boolean fewer = false;
      for (Plan plan : left) {
        try {
          requireNonNull(answers.get(plan.name())).get();
        } catch (ExecutionException e) {
          Throwable cause = requireNonNull(e.getCause());
          if (cause instanceof InvalidReplicationFactorException && replicas == null && asked > 1) {
            fewer = true;
            again.add(plan);
          } else if (isRefusal(cause)) {
            again.add(withoutRetentionBytes(plan, cause));
          } else if (!(cause instanceof TopicExistsException)) {
            throw e;
          }
        }
      }
      asked -= fewer ? 1 : 0;
      left = again;
    }
    setMinInSync(plans.stream().map(Plan::name).toList());
  }

  private Map<String, KafkaFuture<Void>> request(List<Plan> plans, int replicas) {
    return admin
        .createTopics(
            plans.stream()
                .map(
                    it ->
                        new NewTopic(it.name(), it.partitions(), (short) replicas)
                            .configs(it.config()))
                .toList())
        .values();
  }

  /** Subclasses of the second stand for other faults, such as a missing right. */
  private static boolean isRefusal(Throwable fault) {
    return fault instanceof PolicyViolationException
        || fault.getClass() == InvalidConfigurationException.class
        || fault instanceof InvalidRequestException;
  }

  /** A policy may well forbid unlimited size. {@link TopicRetention} warns of what that risks. */
  private static Plan withoutRetentionBytes(Plan plan, Throwable refusal) {
    if (!plan.config().containsKey(RETENTION_BYTES_CONFIG)) {
      throw new FleetstreamException(
          "Kafka refuses to create topic %s: %s. --replication-factor, --retention and --audit-retention change what is asked for."
              .formatted(plan.name(), refusal.getMessage()),
          refusal);
    }
    return plan.without(RETENTION_BYTES_CONFIG);
  }

  /** Managed services fix it at 2 of 3, or hide it, and are then asked for nothing. */
  private void setMinInSync(List<String> topics)
      throws ExecutionException, InterruptedException, TimeoutException {
    // Some services give a topic three replicas, whatever was asked for.
    var descriptions = AdminRequests.retrying(() -> admin.describeTopics(topics).allTopicNames());
    for (TopicConfigs config : TopicConfigs.describe(admin, topics).values()) {
      int replicas =
          Layout.of(requireNonNull(descriptions.get(config.topic()))).replicationFactor();
      // With two replicas or more, one broker can be away.
      int wanted = (replicas + 1) / 2;
      long actual = config.number(MIN_IN_SYNC_REPLICAS_CONFIG).orElse(wanted);
      if (actual != wanted && !config.isSetOnTopic(MIN_IN_SYNC_REPLICAS_CONFIG)) {
        config
            .trySet(admin, MIN_IN_SYNC_REPLICAS_CONFIG, "" + wanted)
            .ifPresent(
                why ->
                    LOG.warn(
                        "topic {} keeps min.insync.replicas={}, as Kafka refuses {}: {}",
                        config.topic(),
                        actual,
                        wanted,
                        why));
      }
    }
  }
}
