package dev.fleetstream.kafka.transaction;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.kafka.client.KafkaSettings;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import org.apache.kafka.clients.ApiVersions;
import org.apache.kafka.clients.ClientUtils;
import org.apache.kafka.clients.DefaultHostResolver;
import org.apache.kafka.clients.ManualMetadataUpdater;
import org.apache.kafka.clients.NetworkClient;
import org.apache.kafka.clients.NetworkClientUtils;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.AdminClientConfig;
import org.apache.kafka.common.Node;
import org.apache.kafka.common.TopicPartition;
import org.apache.kafka.common.errors.RetriableException;
import org.apache.kafka.common.metrics.Metrics;
import org.apache.kafka.common.protocol.Errors;
import org.apache.kafka.common.requests.AbstractRequest;
import org.apache.kafka.common.requests.AbstractResponse;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.common.utils.internals.LogContext;

/** Sends the requests of Kafka's protocol for which its clients have no method. */
final class BrokerRequests implements AutoCloseable {
  private static final int TIMEOUT_MILLIS = 15_000;
  private static final int ATTEMPTS = 20;

  private final Admin admin;
  private final Metrics metrics = new Metrics();
  private final NetworkClient client;

  BrokerRequests(KafkaSettings kafka, Admin admin) {
    this.admin = admin;
    AdminClientConfig config = new AdminClientConfig(kafka.with(Map.of()));
    this.client =
        ClientUtils.createNetworkClient(
            config,
            config.getList(AdminClientConfig.BOOTSTRAP_SERVERS_CONFIG),
            "fleetstream-transactions",
            metrics,
            "transactions",
            new LogContext(),
            new ApiVersions(),
            Time.SYSTEM,
            /* maxInFlightRequestsPerConnection= */ 1,
            TIMEOUT_MILLIS,
            /* metadata= */ null,
            new ManualMetadataUpdater(),
            new DefaultHostResolver(),
            /* throttleTimeSensor= */ null,
            /* clientTelemetrySender= */ null);
  }

  Node leaderOf(TopicPartition partition)
      throws InterruptedException, ExecutionException, IOException {
    var topics = admin.describeTopics(List.of(partition.topic())).allTopicNames().get();
    Node leader =
        requireNonNull(topics.get(partition.topic()))
            .partitions()
            .get(partition.partition())
            .leader();
    if (leader == null || leader.isEmpty()) {
      throw new IOException(partition + " has no leader");
    }
    return leader;
  }

  Node connect(int brokerId) throws InterruptedException, ExecutionException, IOException {
    Node broker =
        admin.describeCluster().nodes().get().stream()
            .filter(node -> node.id() == brokerId)
            .findAny()
            .orElseThrow(() -> new IOException("broker " + brokerId + " is away"));
    awaitReady(broker);
    return broker;
  }

  /** Throws any error that the answer holds. One that may pass is tried again for two seconds. */
  AbstractResponse send(Node broker, AbstractRequest.Builder<?> request)
      throws IOException, InterruptedException {
    for (int attempt = 1; ; attempt++) {
      awaitReady(broker);
      AbstractResponse answer =
          NetworkClientUtils.sendAndReceive(
                  client,
                  client.newClientRequest(
                      broker.idString(), request, Time.SYSTEM.milliseconds(), true),
                  Time.SYSTEM)
              .responseBody();
      Optional<Errors> error =
          answer.errorCounts().keySet().stream().filter(it -> it != Errors.NONE).findAny();
      if (error.isEmpty()) {
        return answer;
      }
      if (attempt == ATTEMPTS || !(error.get().exception() instanceof RetriableException)) {
        throw error.get().exception();
      }
      Thread.sleep(100);
    }
  }

  private void awaitReady(Node broker) throws IOException {
    if (!NetworkClientUtils.awaitReady(client, broker, Time.SYSTEM, TIMEOUT_MILLIS)) {
      throw new IOException("broker " + broker.id() + " does not answer");
    }
  }

  @Override
  public void close() {
    client.close();
    metrics.close();
  }
}
