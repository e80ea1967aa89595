package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.LossyProxy;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** An "up" that reaches its hub, which is also its member, through a proxy; and a copy of it. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
@OwnServers
class HubLeaseIT {
  private static final Duration LIMIT = Duration.ofSeconds(30);

  private final TestCluster hub = TestClusters.shared("leased").cluster("leased");
  private final LossyProxy proxy = new LossyProxy(hub);
  private final Path folder = Product.SCRATCH.resolve("leased-original");
  private final Path copy = Product.SCRATCH.resolve("leased-copy");
  private final List<Daemon> daemons = new ArrayList<>();
  private Daemon first;

  @BeforeAll
  void start() {
    first = up(folder, Product.file("leased-proxy", proxy.kubeconfigText()));
    first.awaitReady();
    hub.apply(
        """
        ---
        {apiVersion: v1, kind: Secret, metadata: {name: far, namespace: fleetstream}, data: {value: %s}}
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetCluster
        metadata: {name: far}
        spec: {connection: {kubeconfigSecret: {namespace: fleetstream, name: far}}}
        """
            .formatted(Fleet.base64(proxy.kubeconfigText())));
    plugin("kept");
    eventually()
        .until(
            () -> Fleet.field(hub, "fleetplugin", null, "kept", "/status/healthy").equals("1/1"));
  }

  @AfterAll
  void stop() throws IOException {
    daemons.forEach(Daemon::kill);
    proxy.close();
    hub.stop();
  }

  @Test
  @Order(1)
  void editsThatDroppedConnectionsHideAreActedOnWithin30Seconds() {
    proxy.dropConnections();
    edit();
    plugin("late");

    eventually().atMost(LIMIT).until(() -> value("kept").equals("v") && value("late").equals("v"));
    eventually()
        .until(
            () -> Fleet.field(hub, "fleetplugin", null, "late", "/status/healthy").equals("1/1"));
  }

  @Test
  @Order(2)
  void aCopyOfTheFolderWritesNothingAndNamesTheOriginal() {
    Signal.STOP.send(first.process.toHandle());
    try {
      Product.run(new ProcessBuilder("cp", "-Rp", folder.toString(), copy.toString())).succeeded();
    } finally {
      Signal.CONT.send(first.process.toHandle());
    }
    // It may only read, so any write of its own is told from the original's by its 403.
    Account account = new Account(hub, "copy");
    account.grant("get, list, watch", "'*'");

    Daemon second = up(copy, account.kubeconfig());

    assertExits(second, "another Fleetstream installation manages", folder.toString());
    assertThat(hub.writesBy("fleetstream")).noneMatch(write -> write.code() == 403);
    assertThat(first.process.isAlive()).isTrue();
  }

  @Test
  @Order(3)
  void aFrozenHolderIsReplacedAndWritesNothingWhenItWakes() {
    Signal.STOP.send(first.process.toHandle());
    edit();
    Daemon second = up(copy, hub.kubeconfig().toString());
    eventually().atMost(LIMIT).until(() -> holder().contains(copy.toString()));
    eventually().until(() -> value("kept").equals("v"));
    second.stop();
    assertThat(Fleet.field(hub, "lease", "fleetstream", "fleetstream", "/spec/holderIdentity"))
        .isEmpty();
    edit();
    Instant woken = Instant.now();

    Signal.CONT.send(first.process.toHandle());

    assertExits(first, "has taken over", copy.toString());
    assertThat(hub.writesBy("fleetstream")).noneMatch(write -> write.time().isAfter(woken));
  }

  private Daemon up(Path data, String kubeconfig) {
    Daemon up =
        Daemon.start(
            Map.of("KUBECONFIG", kubeconfig),
            Product.freePort(),
            "up",
            "--data-dir=" + data,
            "--partitions=1");
    daemons.add(up);
    return up;
  }

  private static void assertExits(Daemon daemon, String... words) {
    eventually().until(() -> !daemon.process.isAlive());
    assertThat(daemon.output()).contains(words).doesNotContain("\tat ");
    assertThat(daemon.process.exitValue()).isEqualTo(1);
  }

  private void plugin(String name) {
    hub.apply(
        """
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetPlugin
        metadata: {name: %1$s}
        spec:
          installStrategy: {type: Selector, clusterSelector: {}}
          resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %1$s, namespace: default}, data: {k: v}}]
        """
            .formatted(name));
  }

  private void edit() {
    hub.kubectl("patch", "configmap/kept", "--patch={\"data\": {\"k\": \"edited\"}}");
  }

  private String value(String map) {
    return Fleet.field(hub, "configmap", "default", map, "/data/k");
  }

  private String holder() {
    return Fleet.field(
        hub,
        "lease",
        "fleetstream",
        "fleetstream",
        "/metadata/annotations/fleetstream.dev~1installation");
  }
}
