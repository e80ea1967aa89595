package dev.fleetstream.cli.run;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.awaitility.Awaitility.await;

import dev.fleetstream.kafka.client.KafkaSettings;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Properties;
import java.util.TreeMap;
import kafka.server.KafkaConfig;
import kafka.server.KafkaRaftServer;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.common.Uuid;
import org.apache.kafka.common.utils.Time;
import org.apache.kafka.metadata.storage.Formatter;
import org.apache.kafka.server.common.MetadataVersion;

/** A cluster in this JVM. Node 0 is also its controller, and has to start first and to stay. */
final class LocalBrokers implements AutoCloseable {
  private final Path folder;
  private final Map<String, String> extra;
  private final String cluster = Uuid.randomUuid().toString();
  private final String controller = freeAddress();
  private final String address = freeAddress();
  private final NavigableMap<Integer, KafkaRaftServer> running = new TreeMap<>();
  private final Admin admin = new KafkaSettings(address, "any").admin();

  LocalBrokers(Path folder, Map<String, String> extra) throws IOException {
    this.folder = folder;
    this.extra = extra;
  }

  String address() {
    return address;
  }

  Admin admin() {
    return admin;
  }

  void start(int node) throws Exception {
    Path logs = folder.resolve("broker-" + node);
    Properties settings = new Properties();
    settings.put("node.id", "" + node);
    settings.put("process.roles", node == 0 ? "broker,controller" : "broker");
    settings.put(
        "listeners",
        "PLAINTEXT://" + (node == 0 ? address + ",CONTROLLER://" + controller : freeAddress()));
    settings.put("controller.listener.names", "CONTROLLER");
    settings.put("controller.quorum.voters", "0@" + controller);
    settings.put("log.dirs", logs.toString());
    settings.put("log.cleaner.dedupe.buffer.size", "2097152");
    settings.put("broker.heartbeat.interval.ms", "200");
    settings.put("group.initial.rebalance.delay.ms", "0");
    settings.put("offsets.topic.num.partitions", "1");
    settings.put("transaction.state.log.num.partitions", "1");
    settings.putAll(extra);
    if (!Files.exists(logs)) {
      new Formatter()
          .setPrintStream(new PrintStream(OutputStream.nullOutputStream(), false, UTF_8))
          .setNodeId(node)
          .setClusterId(cluster)
          .setReleaseVersion(MetadataVersion.LATEST_PRODUCTION)
          .setControllerListenerName("CONTROLLER")
          .setMetadataLogDirectory(logs.toString())
          .addDirectory(logs.toString())
          .run();
    }
    KafkaRaftServer broker =
        new KafkaRaftServer(KafkaConfig.fromProps(settings, false), Time.SYSTEM);
    running.put(node, broker);
    broker.startup();
    awaitTheRunningOnes();
  }

  void stop(int node) {
    running.remove(node).shutdown();
    awaitTheRunningOnes();
  }

  private void awaitTheRunningOnes() {
    await()
        .atMost(Duration.ofMinutes(1))
        .until(() -> admin.describeCluster().nodes().get().size() == running.size());
  }

  @Override
  public void close() {
    admin.close(Duration.ZERO);
    running.descendingMap().values().forEach(KafkaRaftServer::shutdown);
  }

  private static String freeAddress() throws IOException {
    try (ServerSocket socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      return "127.0.0.1:" + socket.getLocalPort();
    }
  }
}
