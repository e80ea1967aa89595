package dev.fleetstream.kafka.transaction;

import static org.apache.kafka.common.internals.Topic.GROUP_METADATA_TOPIC_NAME;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.FenceProducersResult;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.message.AddOffsetsToTxnRequestData;
import org.apache.kafka.common.message.EndTxnRequestData;
import org.apache.kafka.common.requests.AddOffsetsToTxnRequest;
import org.apache.kafka.common.requests.AddPartitionsToTxnRequest;
import org.apache.kafka.common.requests.EndTxnRequest;
import org.apache.kafka.common.requests.TransactionResult;
import org.apache.kafka.common.requests.WriteTxnMarkersRequest;

/** Writes the markers that a hanging transaction lacks. Kafka's admin client can only abort. */
record MarkerWriter(Admin admin, BrokerRequests brokers, boolean commit) {
  /**
   * Takes the producer's place, and ends an empty transaction on those partitions and the group's
   * offsets. A marker closes all that its producer has open. This needs no right on the cluster,
   * and a producer that still runs starts again from its last commit.
   */
  void throughCoordinator(
      String id, int coordinatorId, String group, List<TopicPartition> partitions)
      throws InterruptedException, ExecutionException, IOException {
    Node coordinator = brokers.connect(coordinatorId);
    FenceProducersResult fenced = admin.fenceProducers(List.of(id));
    long producer = fenced.producerId(id).get();
    short epoch = fenced.epochId(id).get();
    List<TopicPartition> ordinary =
        partitions.stream().filter(it -> !it.topic().equals(GROUP_METADATA_TOPIC_NAME)).toList();
    brokers.send(
        coordinator,
        new AddOffsetsToTxnRequest.Builder(
            new AddOffsetsToTxnRequestData()
                .setTransactionalId(id)
                .setProducerId(producer)
                .setProducerEpoch(epoch)
                .setGroupId(group)));
    if (!ordinary.isEmpty()) {
      brokers.send(
          coordinator, AddPartitionsToTxnRequest.Builder.forClient(id, producer, epoch, ordinary));
    }
    brokers.send(
        coordinator,
        new EndTxnRequest.Builder(
            new EndTxnRequestData()
                .setTransactionalId(id)
                .setProducerId(producer)
                .setProducerEpoch(epoch)
                .setCommitted(commit),
            /* isTransactionV2Enabled= */ false));
  }

  /** For a producer whose place cannot be taken. This needs Alter on the cluster. */
  void directly(List<OpenTransaction> parts)
      throws InterruptedException, ExecutionException, IOException {
    for (OpenTransaction part : parts) {
      var marker =
          new WriteTxnMarkersRequest.TxnMarkerEntry(
              part.producerId(),
              part.epoch(),
              part.coordinatorEpoch(),
              TransactionResult.forId(commit),
              List.of(part.partition()),
              /* transactionVersion= */ (short) 0);
      brokers.send(
          brokers.leaderOf(part.partition()), new WriteTxnMarkersRequest.Builder(List.of(marker)));
    }
  }
}
