package dev.fleetstream.acceptance;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.testkit.Scratch;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.DescribeClusterOptions;
import org.apache.kafka.clients.admin.ListTopicsOptions;
import org.apache.kafka.common.Uuid;

/** Kafka's own server program, on nodes that are each a broker and a controller. */
final class BrokerCluster implements Brokers {
  private static final String CLASS_PATH =
      JARS == null ? Product.JAR.toString() : Path.of(JARS).toAbsolutePath() + "/*";

  private final Path folder;
  private final List<Node> all = IntStream.rangeClosed(1, COUNT).mapToObj(Node::new).toList();
  private final List<Node> kept = new CopyOnWriteArrayList<>(all);
  private String clusterId = newClusterId();

  BrokerCluster(Path folder) {
    this.folder = folder;
    Runtime.getRuntime().addShutdownHook(new Thread(this::kill));
  }

  @Override
  public String address() {
    return all.stream().map(node -> node.address).collect(joining(","));
  }

  @Override
  public void start() throws IOException {
    // None serves before a majority has started.
    for (Node node : kept) {
      node.launch();
    }
    kept.forEach(Node::awaitServing);
  }

  @Override
  public void kill() {
    all.forEach(Node::kill);
  }

  @Override
  public void kill(int pick) {
    kept.get(pick % kept.size()).kill();
  }

  @Override
  public void loseData() {
    Scratch.delete(folder);
    clusterId = newClusterId();
    kept.clear();
    kept.addAll(all);
  }

  /** As an operator does it: SIGTERM, a start, and the next once the replicas have caught up. */
  void roll() throws IOException, InterruptedException {
    for (Node node : kept) {
      awaitInSync();
      node.process.destroy();
      // Without a quorum a controlled shutdown waits for minutes. A kubelet would not.
      node.process.waitFor(30, TimeUnit.SECONDS);
      node.kill();
      start();
    }
  }

  /** With its disk, and nothing takes its place. */
  void lose(int pick) {
    awaitInSync();
    Node node = kept.remove(pick % kept.size());
    node.kill();
    Scratch.delete(node.data());
  }

  private void awaitInSync() {
    Admin admin = new KafkaSettings(address(), "any").admin();
    try {
      Testbed.patiently()
          .alias("every replica is in sync")
          .ignoreExceptionsInstanceOf(ExecutionException.class)
          .until(
              () ->
                  admin
                      .describeTopics(
                          admin
                              .listTopics(new ListTopicsOptions().listInternal(true))
                              .names()
                              .get())
                      .allTopicNames()
                      .get()
                      .values()
                      .stream()
                      .flatMap(topic -> topic.partitions().stream())
                      .allMatch(partition -> partition.isr().size() == kept.size()));
    } finally {
      admin.close(Duration.ZERO);
    }
  }

  /** Older releases take a leading dash for an option. */
  private static String newClusterId() {
    return "A" + Uuid.randomUuid().toString().substring(1);
  }

  private final class Node {
    final int id;
    final String address = "127.0.0.1:" + Product.freePort();
    final String controller = "127.0.0.1:" + Product.freePort();
    volatile Process process;

    Node(int id) {
      this.id = id;
    }

    Path data() {
      return folder.resolve("node-" + id);
    }

    void launch() throws IOException {
      if (process != null && process.isAlive()) {
        return;
      }
      String settings =
          Files.writeString(Files.createDirectories(folder).resolve(id + ".properties"), settings())
              .toString();
      if (!Files.exists(data())) {
        Product.run(java("kafka.tools.StorageTool", "format", "-t", clusterId, "-c", settings))
            .succeeded();
      }
      process =
          java("kafka.Kafka", settings)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.appendTo(log().toFile()))
              .start();
    }

    void awaitServing() {
      Testbed.patiently()
          .alias("broker " + id + " serves")
          .failFast(
              () -> assertThat(process.isAlive()).as("broker %d runs; see %s", id, log()).isTrue())
          .ignoreExceptionsInstanceOf(ExecutionException.class)
          .until(
              () -> {
                // A new client, which knows no other broker to ask.
                Admin admin = new KafkaSettings(address, "any").admin();
                try {
                  return admin
                      .describeCluster(new DescribeClusterOptions().timeoutMs(2_000))
                      .nodes()
                      .get()
                      .stream()
                      .anyMatch(node -> node.id() == id);
                } finally {
                  admin.close(Duration.ZERO);
                }
              });
    }

    void kill() {
      if (process != null) {
        process.destroyForcibly().onExit().join();
      }
    }

    private Path log() {
      return folder.resolveSibling("kafka-" + id + ".log");
    }

    private ProcessBuilder java(String... program) {
      List<String> command = new ArrayList<>(List.of(Product.JAVA, "-Xmx512m"));
      command.addAll(List.of(Product.QUICK_START.split(" ")));
      command.addAll(List.of("-Djava.io.tmpdir=" + folder.getParent(), "-cp", CLASS_PATH));
      command.addAll(List.of(program));
      return new ProcessBuilder(command);
    }

    private String settings() {
      return """
          process.roles=broker,controller
          node.id=%d
          log.dirs=%s
          listeners=PLAINTEXT://%s,CONTROLLER://%s
          advertised.listeners=PLAINTEXT://%3$s
          listener.security.protocol.map=PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT
          controller.listener.names=CONTROLLER
          controller.quorum.voters=%s
          auto.create.topics.enable=false
          offsets.topic.replication.factor=%d
          offsets.topic.num.partitions=3
          transaction.state.log.replication.factor=%6$d
          transaction.state.log.min.isr=%d
          transaction.state.log.num.partitions=3
          group.initial.rebalance.delay.ms=0
          group.min.session.timeout.ms=1000
          broker.session.timeout.ms=5000
          broker.heartbeat.interval.ms=500
          log.cleaner.dedupe.buffer.size=8388608
          """
          .formatted(
              id,
              data(),
              address,
              controller,
              all.stream().map(node -> node.id + "@" + node.controller).collect(joining(",")),
              COUNT,
              (COUNT + 1) / 2);
    }
  }
}
