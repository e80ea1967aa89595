package dev.fleetstream.kafka.transaction;

import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.OffsetSpec;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.message.FetchResponseData.PartitionData;
import org.apache.kafka.common.record.internal.ControlRecordType;
import org.apache.kafka.common.record.internal.RecordBatch;
import org.apache.kafka.common.requests.FetchRequest;
import org.apache.kafka.common.requests.FetchResponse;

/**
 * Finds out whether a hanging transaction was committed. Its coordinator forgets that as soon as
 * the producer goes on, but the markers on the transaction's other partitions stay. To abort a
 * committed one would take audit records and state out of a step that has had its effect.
 *
 * <p>From Kafka 4.0 each transaction has a producer epoch of its own, and its markers have the
 * next. Before that, nothing ties records on two partitions together, and no commit is found.
 */
record CommitSearch(Admin admin, BrokerRequests brokers) {
  /** Far more than the timestamps within one of the topology's transactions differ by. */
  private static final Duration MARGIN = Duration.ofMinutes(15);

  /** The last version that names topics. */
  private static final short FETCH_VERSION = 12;

  private static final int FETCH_BYTES = 4 << 20;

  boolean findsCommitOf(List<OpenTransaction> parts, List<TopicPartition> partitions)
      throws InterruptedException, ExecutionException, IOException {
    long earliest = parts.stream().mapToLong(OpenTransaction::timestamp).min().orElseThrow();
    OffsetSpec from = OffsetSpec.forTimestamp(Math.max(0, earliest - MARGIN.toMillis()));
    var starts = admin.listOffsets(partitions.stream().collect(toMap(it -> it, it -> from)));
    for (TopicPartition partition : partitions) {
      long start = starts.partitionResult(partition).get().offset();
      if (start >= 0 && isCommittedOn(partition, start, parts.get(0))) {
        return true;
      }
    }
    return false;
  }

  private boolean isCommittedOn(TopicPartition partition, long start, OpenTransaction wanted)
      throws InterruptedException, ExecutionException, IOException {
    Node leader = brokers.leaderOf(partition);
    boolean written = false;
    long end = Long.MAX_VALUE;
    for (long next = start; next < end; ) {
      PartitionData fetched = fetch(leader, partition, next);
      end = Math.min(end, fetched.highWatermark());
      long asked = next;
      for (RecordBatch batch : FetchResponse.recordsOrFail(fetched).batches()) {
        next = batch.nextOffset();
        if (batch.producerId() != wanted.producerId() || batch.producerEpoch() < wanted.epoch()) {
          continue;
        }
        boolean later = batch.producerEpoch() > wanted.epoch();
        if (!batch.isControlBatch() && !later) {
          written = true;
        } else if (batch.isControlBatch() && later) {
          return written && isCommit(batch);
        } else if (batch.isControlBatch()) {
          written = false;
        }
      }
      if (next == asked) {
        break;
      }
    }
    return false;
  }

  /** Compaction may have emptied a marker's batch. */
  private static boolean isCommit(RecordBatch marker) {
    var records = marker.iterator();
    return records.hasNext()
        && ControlRecordType.parse(records.next().key()) == ControlRecordType.COMMIT;
  }

  private PartitionData fetch(Node leader, TopicPartition partition, long offset)
      throws InterruptedException, IOException {
    var from =
        new FetchRequest.PartitionData(Uuid.ZERO_UUID, offset, -1, FETCH_BYTES, Optional.empty());
    FetchResponse answer =
        (FetchResponse)
            brokers.send(
                leader,
                FetchRequest.Builder.forConsumer(FETCH_VERSION, 5_000, 1, Map.of(partition, from)));
    return answer.data().responses().get(0).partitions().get(0);
  }
}
