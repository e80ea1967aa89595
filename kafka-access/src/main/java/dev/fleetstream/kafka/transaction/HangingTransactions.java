package dev.fleetstream.kafka.transaction;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static org.apache.kafka.common.internals.Topic.GROUP_METADATA_TOPIC_NAME;
import static org.apache.kafka.common.internals.Topic.TRANSACTION_STATE_TOPIC_NAME;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.transaction.BlockedPartitions.Block;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.Config;
import org.apache.kafka.clients.admin.ConfigEntry;
import org.apache.kafka.clients.admin.ListTransactionsOptions;
import org.apache.kafka.clients.admin.ProducerState;
import org.apache.kafka.clients.admin.TransactionDescription;
import org.apache.kafka.clients.admin.TransactionListing;
import org.apache.kafka.clients.admin.TransactionState;
import org.apache.kafka.common.KafkaException;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.config.ConfigResource;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Tells a hanging transaction from one that is only long, and ends it. A transaction hangs if it is
 * open on a partition both before and after its coordinator says that its producer has none.
 */
final class HangingTransactions {
  private static final Logger LOG = LoggerFactory.getLogger(HangingTransactions.class);
  private static final String MAX_TIMEOUT = "transaction.max.timeout.ms";
  private static final Set<TransactionState> ENDED =
      Set.of(
          TransactionState.EMPTY,
          TransactionState.COMPLETE_COMMIT,
          TransactionState.COMPLETE_ABORT);

  private record Producer(long id, short epoch) {}

  private final KafkaSettings kafka;
  private final Admin admin;

  /** Finding an outcome may take long, and a busy producer is between transactions only briefly. */
  private final Map<List<OpenTransaction>, Boolean> committed = new HashMap<>();

  HangingTransactions(KafkaSettings kafka, Admin admin) {
    this.kafka = kafka;
    this.admin = admin;
  }

  /**
   * Leaves those alone that a coordinator may still end.
   *
   * @param all the partitions on which the transactions' other parts may be
   */
  void end(List<Block> blocks, List<TopicPartition> all)
      throws InterruptedException, ExecutionException, IOException {
    Map<Producer, List<OpenTransaction>> open =
        openOn(blocks).stream()
            .collect(groupingBy(it -> new Producer(it.producerId(), it.epoch())));
    committed.keySet().retainAll(open.values());
    try (BrokerRequests brokers = new BrokerRequests(kafka, admin)) {
      for (List<OpenTransaction> parts : open.values()) {
        end(parts, blocks, all, brokers);
      }
    }
  }

  private void end(
      List<OpenTransaction> parts,
      List<Block> blocks,
      List<TopicPartition> all,
      BrokerRequests brokers)
      throws InterruptedException, ExecutionException, IOException {
    Optional<String> id = transactionalId(parts.get(0).producerId());
    boolean own = id.filter(it -> it.startsWith(kafka.group("reconciler") + "-")).isPresent();
    List<TopicPartition> partitions = parts.stream().map(OpenTransaction::partition).toList();
    if (!own && partitions.stream().allMatch(it -> it.topic().equals(GROUP_METADATA_TOPIC_NAME))) {
      return;
    }
    if (id.isPresent() ? mayEndOn(describe(id.get()), partitions) : !isForgotten(parts, blocks)) {
      return;
    }
    Boolean commit = committed.get(parts);
    if (commit == null) {
      commit = new CommitSearch(admin, brokers).findsCommitOf(parts, all);
      committed.put(parts, commit);
    }
    TransactionDescription state = id.isPresent() ? describe(id.get()) : null;
    if ((state != null && !ENDED.contains(state.state())) || !openOn(blocks).containsAll(parts)) {
      return;
    }
    MarkerWriter markers = new MarkerWriter(admin, brokers, commit);
    if (own && state != null) {
      markers.throughCoordinator(
          id.orElseThrow(), state.coordinatorId(), kafka.group("reconciler"), partitions);
    } else {
      markers.directly(parts);
    }
    LOG.warn(
        "Kafka had left a transaction of producer {} open on {}. It is now {}.",
        parts.get(0).producerId(),
        partitions,
        commit
            ? "committed, as it was on its other partitions"
            : "aborted, as it was committed nowhere");
  }

  private static boolean mayEndOn(TransactionDescription known, List<TopicPartition> partitions) {
    return !ENDED.contains(known.state())
        && !Collections.disjoint(known.topicPartitions(), partitions);
  }

  /**
   * A producer is also missing from the list if its coordinator is offline, or the login may not
   * see it. But a coordinator that is there lets no transaction outlast the brokers' longest
   * timeout.
   */
  private boolean isForgotten(List<OpenTransaction> parts, List<Block> blocks)
      throws InterruptedException, ExecutionException {
    Duration longest = longestTimeout();
    return blocks.stream()
            .filter(block -> block.isOlderThan(longest))
            .anyMatch(
                block ->
                    parts.stream()
                        .anyMatch(
                            it ->
                                it.partition().equals(block.partition())
                                    && it.firstOffset() == block.offset()))
        && admin
            .describeTopics(List.of(TRANSACTION_STATE_TOPIC_NAME))
            .allTopicNames()
            .get()
            .values()
            .stream()
            .flatMap(topic -> topic.partitions().stream())
            .allMatch(it -> it.leader() != null && !it.leader().isEmpty());
  }

  private Duration longestTimeout() throws InterruptedException, ExecutionException {
    List<ConfigResource> brokers =
        admin.describeCluster().nodes().get().stream()
            .map(node -> new ConfigResource(ConfigResource.Type.BROKER, node.idString()))
            .toList();
    long longest = 0;
    for (Config config : admin.describeConfigs(brokers).all().get().values()) {
      ConfigEntry entry = config.get(MAX_TIMEOUT);
      if (entry == null || entry.value() == null) {
        throw new KafkaException("no coordinator lists it, and Kafka does not show " + MAX_TIMEOUT);
      }
      longest = Math.max(longest, Long.parseLong(entry.value()));
    }
    return Duration.ofMillis(longest);
  }

  private List<OpenTransaction> openOn(List<Block> blocks)
      throws InterruptedException, ExecutionException {
    List<OpenTransaction> open = new ArrayList<>();
    List<TopicPartition> partitions = blocks.stream().map(Block::partition).toList();
    var producers = admin.describeProducers(partitions).all().get();
    for (TopicPartition partition : partitions) {
      for (ProducerState producer : requireNonNull(producers.get(partition)).activeProducers()) {
        producer
            .currentTransactionStartOffset()
            .ifPresent(
                start ->
                    open.add(
                        new OpenTransaction(
                            partition,
                            start,
                            producer.producerId(),
                            (short) producer.producerEpoch(),
                            producer.lastTimestamp(),
                            producer.coordinatorEpoch().orElse(0))));
      }
    }
    return open;
  }

  /** Fails unless every broker answers. */
  private Optional<String> transactionalId(long producerId)
      throws InterruptedException, ExecutionException {
    return admin
        .listTransactions(new ListTransactionsOptions().filterProducerIds(List.of(producerId)))
        .all()
        .get()
        .stream()
        .filter(listed -> listed.producerId() == producerId)
        .map(TransactionListing::transactionalId)
        .findAny();
  }

  private TransactionDescription describe(String id)
      throws InterruptedException, ExecutionException {
    return admin.describeTransactions(List.of(id)).description(id).get();
  }
}
