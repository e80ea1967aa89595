package dev.fleetstream.kafka.checks;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.checks.DurabilityChecks.Replication;
import dev.fleetstream.kafka.client.AdminRequests;
import dev.fleetstream.kafka.client.ConnectionDiagnosis;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.client.Layout;
import dev.fleetstream.kafka.topics.TopicConfigs;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.schemas.Check;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.ConsumerGroupDescription;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.clients.admin.TopicDescription;
import org.apache.kafka.clients.consumer.OffsetAndMetadata;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.GroupIdNotFoundException;

/** Looks at the topics, and at the services' consumer groups. It changes nothing. */
public record KafkaChecks(KafkaSettings settings, Admin admin) {
  private static final List<String> SERVICES = List.of("event-source", "reconciler", "applier");

  /** Transactions' markers take offsets too, so a group at rest is a little behind. */
  private static final long FAR_BEHIND = 10_000;

  public static List<Check> run(KafkaSettings settings) {
    List<Check> checks = new ArrayList<>();
    Admin admin = null;
    try {
      admin = ConnectionDiagnosis.admin(settings);
      new KafkaChecks(settings, admin).addTo(checks);
    } catch (KafkaException | ExecutionException | TimeoutException e) {
      checks.add(
          Check.failed(
              "Kafka",
              "%s: %s".formatted(settings, ConnectionDiagnosis.explain(e)),
              "Check the address, the broker's advertised listeners, and the TLS, SASL and ACL settings."));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new FleetstreamException("interrupted while checking Kafka", e);
    } finally {
      if (admin != null) {
        admin.close(Duration.ZERO);
      }
    }
    return checks;
  }

  private void addTo(List<Check> checks)
      throws ExecutionException, InterruptedException, TimeoutException {
    int brokers = AdminRequests.await(admin.describeCluster().nodes()).size();
    checks.add(
        Check.passed(
            "Kafka", "%s, with %s broker%s".formatted(settings, brokers, brokers == 1 ? "" : "s")));
    Set<String> existing = AdminRequests.await(admin.listTopics().names());
    List<String> missing =
        Arrays.stream(Topic.values())
            .map(settings::name)
            .filter(name -> !existing.contains(name))
            .toList();
    if (!missing.isEmpty()) {
      checks.add(
          Check.failed(
              "topics",
              "missing: " + String.join(", ", missing),
              "Check --topic-prefix, or start any service, which creates them."));
      return;
    }
    checks.add(topics());
    checks.addAll(durability(brokers, existing));
    for (String service : SERVICES) {
      checks.add(service(service));
    }
    checks.addAll(new RecordChecks(settings, Instant.now()).run());
  }

  private Check topics() throws ExecutionException, InterruptedException, TimeoutException {

    try {
      Layout layout = new TopicSetup(settings, admin).check();
      return Check.passed(
          "topics",
          "all %s are set up, with %s partitions for the clusters"
              .formatted(Topic.values().length, layout.partitions()));
    } catch (FleetstreamException e) {
      String[] sentences = String.valueOf(e.getMessage()).split("(?<=\\.) ", 2);
      return Check.failed("topics", sentences[0], sentences[sentences.length - 1]);
    }
  }

  private Check service(String service)
      throws ExecutionException, InterruptedException, TimeoutException {
    String group = settings.group(service);
    long processes = 0;
    try {
      ConsumerGroupDescription description =
          requireNonNull(
              AdminRequests.await(admin.describeConsumerGroups(List.of(group)).all()).get(group));
      processes = description.members().size();
    } catch (ExecutionException e) {
      if (!(e.getCause() instanceof GroupIdNotFoundException)) {
        throw e;
      }
    }
    if (processes == 0) {
      return Check.failed(
          service, "none is running", "Start `fleetstream " + service + "` or `fleetstream up`.");
    }
    Map<TopicPartition, OffsetAndMetadata> committed =
        AdminRequests.await(admin.listConsumerGroupOffsets(group).partitionsToOffsetAndMetadata());
    Map<TopicPartition, Long> ends =
        AdminRequests.offsets(admin, committed.keySet(), OffsetSpec.latest());
    long lag =
        committed.entrySet().stream()
            .filter(each -> each.getValue() != null)
            .mapToLong(each -> ends.getOrDefault(each.getKey(), 0L) - each.getValue().offset())
            .sum();
    return lag > FAR_BEHIND
        ? Check.warning(
            service,
            "it is about " + lag + " records behind",
            "If that does not shrink, see its log, or add a process.")
        : Check.passed(service, "it is running, and keeps up");
  }

  /** The stores' changelogs count too. */
  private List<Check> durability(int brokers, Set<String> existing)
      throws ExecutionException, InterruptedException, TimeoutException {
    List<String> names =
        Stream.concat(
                Arrays.stream(Topic.values()).map(settings::name),
                existing.stream()
                    .filter(name -> name.startsWith(settings.group("reconciler") + "-"))
                    .sorted())
            .toList();
    Map<String, TopicDescription> topics =
        AdminRequests.await(admin.describeTopics(names).allTopicNames());
    Map<String, TopicConfigs> configs = TopicConfigs.describe(admin, names);
    List<Replication> replication =
        names.stream()
            .map(
                name ->
                    Replication.of(
                        requireNonNull(topics.get(name)), requireNonNull(configs.get(name))))
            .toList();
    String audit = settings.name(Topic.AUDIT);
    return List.of(
        DurabilityChecks.replicas(brokers, replication),
        DurabilityChecks.auditRetention(requireNonNull(configs.get(audit))));
  }
}
