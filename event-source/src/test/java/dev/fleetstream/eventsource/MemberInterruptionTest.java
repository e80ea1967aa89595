package dev.fleetstream.eventsource;

import static dev.fleetstream.eventsource.Fleet.EAST;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.testkit.TestBroker;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What stands between Fleetstream and a real member fails for a while, and nothing is listed. */
class MemberInterruptionTest {
  private static Fleet fleet;

  private final String cluster = "c" + TestBroker.uniquePrefix();
  private final Feed<ClusterEvent> feed = fleet.events(cluster);
  @AutoClose private FrontProxy proxy;

  @BeforeAll
  static void start() {
    fleet = new Fleet();
    fleet.start("one");
  }

  @BeforeEach
  void watchThroughAProxy() throws IOException {
    proxy = new FrontProxy(EAST);
    Connection connection = Fleet.storeKubeconfig(cluster, proxy.kubeconfig());
    WatchScope maps = new WatchScope("v1", "ConfigMap", "test=" + cluster, null, null, null);
    fleet.plan(cluster, new WatchPlan(connection, List.of(maps), -1L, 0L));
    feed.next(ClusterEvent::getListed);
    await().until(() -> proxy.openWatches() == 3);
  }

  @AfterEach
  void leave() {
    fleet.plan(cluster, new WatchPlan(null, List.of(), -1L, 0L));
  }

  @AfterAll
  static void stop() {
    fleet.close();
  }

  @Test
  void aCutWatchResumesWithTheTokenThatHasTakenTheOldOnesPlace() {
    proxy.cutWatches();
    createAndSee("after-a-cut");

    proxy.rotateToken();
    Fleet.storeKubeconfig(cluster, proxy.kubeconfig());
    proxy.cutWatches();
    createAndSee("after-a-rotation");

    assertThat(feed.all(ClusterEvent::getListed)).hasSize(1);
    assertThat(proxy.lists()).isEqualTo(3);
  }

  @Test
  void anOutageIsReportedInTheProxysWordsAndWhatHappenedInItArrivesAfterIt() {
    proxy.refuse(503, 0);
    proxy.cutWatches();
    assertThat(feed.next(ClusterEvent::getFacts, facts -> !facts.getReachable()).getProblem())
        .isEqualTo(FrontProxy.REFUSAL);
    create("meanwhile");

    proxy.admit();

    feed.next(ClusterEvent::getFacts, ClusterFacts::getReachable);
    assertThat(see("meanwhile").getListId()).isNull();
    assertThat(proxy.lists()).isEqualTo(3);
    assertThat(proxy.statuses()).contains("/apis 304");
  }

  @ParameterizedTest
  @CsvSource({"2, 1", "0, 4"})
  void aMemberThatThrottlesIsNotLostAndIsAskedNoSoonerThanItSays(int seconds, int tries) {
    proxy.refuse(429, seconds);
    proxy.cutWatches();
    await().until(() -> proxy.pausesAfterRefusals().size() >= tries);

    proxy.admit();

    createAndSee("throttled");
    assertThat(proxy.pausesAfterRefusals()).allMatch(pause -> pause.toMillis() >= seconds * 1_000L);
    assertThat(feed.all(ClusterEvent::getFacts)).allMatch(ClusterFacts::getReachable);
    assertThat(proxy.lists()).isEqualTo(3);
  }

  @Test
  void aMemberThatQueuesAProbeIsNotLost() {
    proxy.delayProbes(Duration.ofSeconds(5));
    proxy.cutWatches();

    createAndSee("queued");

    assertThat(feed.all(ClusterEvent::getFacts)).allMatch(ClusterFacts::getReachable);
    assertThat(proxy.lists()).isEqualTo(3);
  }

  private void createAndSee(String name) {
    create(name);
    assertThat(see(name).getListId()).isNull();
  }

  private void create(String name) {
    EAST.apply(
        "{apiVersion: v1, kind: ConfigMap, metadata: {namespace: default, name: %s, labels: {test: %s}}}"
            .formatted(name, cluster));
  }

  private ObjectChange see(String name) {
    return feed.next(ClusterEvent::getChange, change -> change.getObject().getName().equals(name));
  }
}
