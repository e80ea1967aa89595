package dev.fleetstream.eventsource;

import static dev.fleetstream.eventsource.Fleet.EAST;
import static dev.fleetstream.eventsource.Fleet.HUB;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class TakeoverTest {
  @Test
  void theNextOwnerFollowsTheLatestPlanAndItsListShowsWhatWasDeletedMeanwhile() {
    try (Fleet fleet = new Fleet()) {
      EventSource first = fleet.start("first");
      Connection east = Fleet.storeKubeconfig("takeover", EAST.kubeconfigText());
      for (String name : List.of("kept", "missed")) {
        EAST.apply(
            "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s, labels: {test: takeover}}}"
                .formatted(name));
        HUB.apply(
            "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: %s}, spec: {connection: {hub: true}}}"
                .formatted(name));
      }
      fleet.plan("east", new WatchPlan(Fleet.connection("outdated"), List.of(), -1L, 0L));
      fleet.plan(
          "east",
          new WatchPlan(
              east,
              List.of(new WatchScope("v1", "ConfigMap", "test=takeover", null, null, null)),
              -1L,
              0L));
      Feed<ClusterEvent> events = fleet.events("east");
      events.next(ClusterEvent::getListed);
      first.close();
      EAST.kubectl("delete", "--namespace=default", "configmap", "missed");
      HUB.kubectl("delete", "fleetcluster", "missed");

      EventSource second = fleet.start("second");

      events.next(ClusterEvent::getClaim, start -> start.getWatcher().equals("second"));
      assertThat(events.next(event -> event).getFacts().getReachable()).isTrue();
      assertThat(events.next(event -> event).getChange().getObject().getName()).isEqualTo("kept");
      assertThat(events.next(event -> event).getListed()).isNotNull();
      Feed<HubEvent> hub = fleet.hub(key -> true);
      hub.next(HubEvent::getClaim, start -> start.getWatcher().equals("second"));
      long epoch = hub.offset();
      assertThat(hub.next(event -> event).getChange().getName()).isEqualTo("kept");
      assertThat(hub.next(event -> event).getListed().getList().getKind())
          .isEqualTo("FleetCluster");
      await().until(() -> second.notReady().isEmpty());

      fleet.plan(Topic.HUB_KEY, new WatchPlan(null, List.of(), epoch + 1, 0L));
      hub.next(HubEvent::getClaim);

      fleet.start("second");
      assertThat(second.failure())
          .succeedsWithin(Duration.ofSeconds(30))
          .asString()
          .contains("same instance id");
    }
  }

  @Test
  void anUnreachableHubFailsTheStartWithItsCause() throws IOException {
    int port;
    try (ServerSocket closed = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = closed.getLocalPort();
    }
    String text =
        HUB.kubeconfigText().replace(":" + Fleet.HUB_CLIENT.server().getPort(), ":" + port);
    ApiClient nowhere = new ApiClient(Kubeconfig.untrusted("the kubeconfig", text, Set.of()));
    KafkaSettings kafka =
        new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());

    try (EventSource source =
        new EventSource(kafka, nowhere, Fleet.SETTINGS, "one", new SimpleMeterRegistry())) {
      assertThatThrownBy(source::start)
          .isInstanceOf(FleetstreamException.class)
          .hasMessageContainingAll("cannot reach the hub", "connection refused");
    }
  }
}
