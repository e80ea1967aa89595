package dev.fleetstream.acceptance.benchmark;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.acceptance.Daemon;
import dev.fleetstream.acceptance.Product;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.decide.KafkaSimulation;
import dev.fleetstream.decide.ModelCluster;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.testkit.TestBroker;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.kafka.clients.consumer.KafkaConsumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.Test;

/** The reconciler in a 2 GB heap, on real Kafka, between a model hub and model members. */
class ScaleBenchmark {
  private static final int PLUGINS = 20;
  private static final int OBJECTS = 10;
  private static final String OBJECT =
      """
      - apiVersion: v1
        kind: ConfigMap
        metadata: {name: p%d-%d}
        data: {version: "%d", cluster: "${{ cluster.name }}", tier: "${{ cluster.labels.tier }}"}
      """;

  private final Figures figures = new Figures("scale");

  @Test
  void aHundredClustersAndAThousand() throws Exception {
    for (int i = 0; i < Figures.REPEATS; i++) {
      for (String size : System.getProperty("benchmark.clusters", "100,1000").split(",", -1)) {
        run(Integer.parseInt(size));
      }
    }
    figures.write();
  }

  private void run(int size) throws Exception {
    KafkaSettings kafka =
        new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
    Daemon reconciler =
        Daemon.start(
            Map.of("JAVA_OPTS", "-Xmx2g " + System.getProperty("benchmark.java", "")),
            Product.freePort(),
            "reconciler",
            "--kafka",
            kafka.bootstrapServers(),
            "--topic-prefix",
            kafka.prefix(),
            "--data-dir",
            Product.SCRATCH.resolve(kafka.prefix()).toString());
    reconciler.awaitReady();
    String who = "%,d clusters".formatted(size);
    try (KafkaSimulation fleet = new KafkaSimulation(kafka)) {
      IntStream.range(0, size).forEach(i -> fleet.cluster("c" + i, "{tier: bronze}"));
      for (int revision = 1; revision <= 2; revision++) {
        String what = revision == 1 ? "Install" : "Update";
        double cpu = Figures.cpuSeconds(reconciler.process);
        long start = System.nanoTime();
        release(fleet, revision);
        double seconds = (System.nanoTime() - start) / 1e9;
        figures.add(what + ", s", who, seconds);
        figures.add(
            what + ", the reconciler's CPU in s",
            who,
            Figures.cpuSeconds(reconciler.process) - cpu);
        figures.add(what + ", commands a second", who, size * PLUGINS * OBJECTS / seconds);
      }
      figures.add("Resident memory, MB", who, Figures.residentMegabytes(reconciler.process));
      settle(fleet);
      double cpu = Figures.cpuSeconds(reconciler.process);
      relabel(fleet, kafka, who);
      figures.add(
          "A label change and 10 s more, the reconciler's CPU in s",
          who,
          Figures.cpuSeconds(reconciler.process) - cpu);
    } finally {
      reconciler.stop();
    }
  }

  private static void release(KafkaSimulation fleet, int revision) {
    for (int plugin : IntStream.range(0, PLUGINS).toArray()) {
      fleet.plugin(
          "p" + plugin,
          "resources:\n"
              + IntStream.range(0, OBJECTS)
                  .mapToObj(i -> OBJECT.formatted(plugin, i, revision))
                  .collect(joining()));
    }
    fleet.runUntil(
        Duration.ofMinutes(30),
        () ->
            fleet.installations.size() == fleet.clusters.size() * PLUGINS
                && fleet.installations.values().stream()
                    .allMatch(
                        it ->
                            it.getRevision() == revision
                                && it.getState() == InstallationState.Healthy));
    fleet
        .clusters
        .values()
        .forEach(cluster -> assertThat(cluster.writes).hasSize(revision * PLUGINS * OBJECTS));
  }

  private void relabel(KafkaSimulation fleet, KafkaSettings kafka, String who) {
    try (KafkaConsumer<String, byte[]> events = kafka.consumer(Map.of())) {
      List<TopicPartition> partitions =
          events.partitionsFor(kafka.name(Topic.EVENTS)).stream()
              .map(it -> new TopicPartition(it.topic(), it.partition()))
              .toList();
      events.assign(partitions);
      events.endOffsets(partitions).forEach(events::seek);
      long start = System.nanoTime();
      ModelCluster changed = fleet.cluster("c7", "{tier: gold}");
      fleet.runUntil(
          () ->
              changed.objects.values().stream()
                  .allMatch(it -> Json.text(it, "/data/tier").equals("gold")));
      figures.add("A label change, ms", who, (System.nanoTime() - start) / 1e6);
      settle(fleet);
      List<String> keys = new ArrayList<>();
      Map<TopicPartition, Long> ends = events.endOffsets(partitions);
      while (partitions.stream().anyMatch(it -> events.position(it) < ends.get(it))) {
        events.poll(Duration.ofMillis(100)).forEach(record -> keys.add(record.key()));
      }
      assertThat(keys).contains(changed.name);
      figures.add(
          "A label change, records for that cluster",
          who,
          (double) keys.stream().filter(changed.name::equals).count());
      figures.add(
          "A label change, records for others",
          who,
          (double) keys.stream().filter(key -> !key.equals(changed.name)).count());
    }
  }

  private static void settle(KafkaSimulation fleet) {
    Instant end = Instant.now().plusSeconds(10);
    fleet.runUntil(() -> Instant.now().isAfter(end));
  }
}
