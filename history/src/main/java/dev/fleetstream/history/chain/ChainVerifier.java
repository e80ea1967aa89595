package dev.fleetstream.history.chain;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.history.chain.Breach.Kind;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.kafka.client.FixedPartitioner;
import dev.fleetstream.kafka.client.VersionHeader;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.WireFormat;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import org.apache.kafka.clients.consumer.ConsumerRecord;
import org.jspecify.annotations.Nullable;

/** Passes each audit record to the checker of its cluster. It holds no record in memory. */
final class ChainVerifier {
  private static final int MAX_BREACHES = 100;

  private final List<Long> logStarts;
  private final Scope scope;
  private final RecordHash hashes = new RecordHash();
  private final SortedMap<String, ChainChecker> chains = new TreeMap<>();
  private final List<Breach> breaches = new ArrayList<>();
  private long breachCount;

  /**
   * @param logStarts the first offset of each partition
   */
  ChainVerifier(List<Long> logStarts, @Nullable String cluster, List<ChainHead> kept) {
    this.logStarts = logStarts;
    this.scope = new Scope(cluster, null);
    for (ChainHead head : kept) {
      if (scope.hasCluster(head.cluster())) {
        chains.put(head.cluster(), chain(head.cluster(), head));
      }
    }
  }

  void accept(ConsumerRecord<String, byte[]> entry) {
    VersionHeader.requireKnown(entry);
    String key = requireNonNullElse(entry.key(), "");
    AuditRecord record;
    boolean hashMatches;
    try {
      record = WireFormat.decode(AuditRecord.class, entry.value());
      hashMatches = hashes.of(entry.value()).equals(record.getHash());
    } catch (FleetstreamException e) {
      if (key.isEmpty() || scope.hasCluster(key)) {
        report(
            new Breach(
                Kind.Unreadable,
                key,
                entry.partition(),
                entry.offset(),
                String.valueOf(e.getMessage())));
      }
      return;
    }
    String cluster = record.getCluster();
    if (!scope.hasCluster(cluster) && !scope.hasCluster(key)) {
      return;
    }
    if (key.equals(cluster) && entry.partition() == partitionOf(cluster)) {
      chains
          .computeIfAbsent(cluster, name -> chain(name, null))
          .add(record, entry.offset(), hashMatches);
    } else {
      report(
          new Breach(
              hashMatches ? Kind.Inserted : Kind.Changed,
              cluster,
              entry.partition(),
              entry.offset(),
              "record " + record.getSequence() + " does not have its cluster's key and partition"));
    }
  }

  VerificationResult finish() {
    List<ChainHead> expired = new ArrayList<>();
    chains.values().forEach(chain -> chain.finish().ifPresent(expired::add));
    return new VerificationResult(
        chains.values().stream().flatMap(chain -> chain.span().stream()).toList(),
        breaches,
        breachCount,
        expired,
        isTruncated());
  }

  private boolean isTruncated() {
    String cluster = scope.cluster();
    if (cluster == null) {
      return logStarts.stream().anyMatch(start -> start > 0);
    }
    return logStarts.get(partitionOf(cluster)) > 0
        && Optional.ofNullable(chains.get(cluster))
            .flatMap(ChainChecker::span)
            .filter(span -> span.first() == 1)
            .isEmpty();
  }

  private ChainChecker chain(String cluster, @Nullable ChainHead kept) {
    int partition = partitionOf(cluster);
    return new ChainChecker(cluster, partition, logStarts.get(partition), kept, this::report);
  }

  private int partitionOf(String cluster) {
    return FixedPartitioner.partitionOf(cluster, logStarts.size());
  }

  private void report(Breach breach) {
    if (breachCount++ < MAX_BREACHES) {
      breaches.add(breach);
    }
  }
}
