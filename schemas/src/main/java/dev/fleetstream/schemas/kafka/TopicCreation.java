package dev.fleetstream.schemas.kafka;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.CreateTopicsOptions;
import org.apache.kafka.clients.admin.NewTopic;
import org.apache.kafka.common.KafkaFuture;
import org.apache.kafka.common.errors.InvalidConfigurationException;
import org.apache.kafka.common.errors.InvalidRequestException;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.common.errors.TopicExistsException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Creates topics, with as many of their preferred settings as the broker's policy allows. */
record TopicCreation(Admin admin) {
  private static final Logger LOG = LoggerFactory.getLogger(TopicCreation.class);

  record Plan(
      String name,
      int partitions,
      int replicas,
      Map<String, String> needed,
      Map<String, String> preferred) {
    NewTopic with(Map<String, String> extra) {
      Map<String, String> config = new HashMap<>(needed);
      config.putAll(extra);
      return new NewTopic(name, partitions, (short) replicas).configs(config);
    }
  }

  void create(List<Plan> plans) throws ExecutionException, InterruptedException {
    Map<String, KafkaFuture<Void>> answers =
        admin
            .createTopics(plans.stream().map(plan -> plan.with(plan.preferred())).toList())
            .values();
    for (Plan plan : plans) {
      if (refusal(requireNonNull(answers.get(plan.name()))).isPresent()) {
        createWithAllowedSettings(plan);
      }
    }
  }

  private void createWithAllowedSettings(Plan plan)
      throws ExecutionException, InterruptedException {
    Optional<String> fatal = validate(plan.with(Map.of()));
    if (fatal.isPresent()) {
      throw new FleetstreamException(
          "Kafka refuses to create topic %s: %s. --replication-factor, --retention and --audit-retention change what is asked for."
              .formatted(plan.name(), fatal.get()));
    }
    Map<String, String> allowed = new HashMap<>();
    for (Map.Entry<String, String> setting : plan.preferred().entrySet()) {
      validate(plan.with(Map.ofEntries(setting)))
          .ifPresentOrElse(
              why -> LOG.warn("topic {} is created without {}: {}", plan.name(), setting, why),
              () -> allowed.put(setting.getKey(), setting.getValue()));
    }
    await(admin.createTopics(List.of(plan.with(allowed))).all());
  }

  private Optional<String> validate(NewTopic topic)
      throws ExecutionException, InterruptedException {
    return refusal(
        admin.createTopics(List.of(topic), new CreateTopicsOptions().validateOnly(true)).all());
  }

  private static Optional<String> refusal(KafkaFuture<Void> creation)
      throws ExecutionException, InterruptedException {
    try {
      await(creation);
      return Optional.empty();
    } catch (ExecutionException e) {
      Throwable cause = requireNonNull(e.getCause());
      // Subclasses of the second stand for other faults, such as a missing right.
      if (cause instanceof PolicyViolationException
          || cause.getClass() == InvalidConfigurationException.class
          || cause instanceof InvalidRequestException) {
        return Optional.of(String.valueOf(cause.getMessage()));
      }
      throw e;
    }
  }

  /** Another service may have been quicker. */
  private static void await(KafkaFuture<Void> creation)
      throws ExecutionException, InterruptedException {
    try {
      creation.get();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof TopicExistsException)) {
        throw e;
      }
    }
  }
}
