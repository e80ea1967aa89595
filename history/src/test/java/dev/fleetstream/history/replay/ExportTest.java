package dev.fleetstream.history.replay;

import static dev.fleetstream.history.replay.Recordings.verify;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.decide.KafkaSimulation;
import dev.fleetstream.decide.ModelCluster;
import dev.fleetstream.decide.Yamls;
import dev.fleetstream.decide.reconcile.Reconcile;
import dev.fleetstream.history.replay.archive.LogRange;
import dev.fleetstream.history.replay.export.Export;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.kafka.topics.TopicSetup;
import dev.fleetstream.reconciler.Reconciler;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import dev.fleetstream.testkit.TestBroker;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import org.apache.kafka.clients.admin.Admin;
import org.apache.kafka.clients.admin.RecordsToDelete;
import org.apache.kafka.clients.consumer.Consumer;
import org.apache.kafka.common.TopicPartition;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** Records of the real topology on a real Kafka. */
class ExportTest {
  private static final List<String> CLUSTERS = List.of("a", "b", "c", "d", "e");

  private final KafkaSettings kafka =
      new KafkaSettings(TestBroker.shared().bootstrapServers(), TestBroker.uniquePrefix());
  private final KafkaSimulation fleet = new KafkaSimulation(kafka);
  private final List<Reconciler> reconcilers = new ArrayList<>();
  private final Map<String, SimpleMeterRegistry> meters = new HashMap<>();
  @TempDir Path dir;

  @AfterEach
  void stop() {
    reconcilers.forEach(Reconciler::close);
    fleet.close();
  }

  @Test
  void aReplayVerifiesAcrossARebalanceAndAfterRetention() throws Exception {
    Reconciler first = start("first");
    CLUSTERS.forEach(name -> fleet.cluster(name, "{}"));
    roll("one");

    Reconciler second = start("second");
    fleet.runUntil(() -> second.notReady().isEmpty() && first.notReady().isEmpty());
    roll("two");
    assertThat(meters.get("second").counter("fleetstream.decisions", "stage", "reconcile").count())
        .as("what the second has decided")
        .isPositive();

    Replay.Result whole = verify(export(LogRange.ALL));
    assertThat(whole.divergence()).isNull();
    assertThat(whole.unrecorded()).isZero();
    assertThat(whole.auditRecords()).isGreaterThan(2L * CLUSTERS.size());

    Replay.Result one = verify(export(new LogRange("c", Instant.now().minusSeconds(1), null)));
    assertThat(one.divergence()).isNull();
    assertThat(one.installations()).map(InstallationStatus::getCluster).containsExactly("c");

    Instant removed = removeAllHistory();
    // With empty folders, so that the topology has only its changelogs to go by.
    reconcilers.forEach(Reconciler::close);
    start("first");
    start("second");
    fleet.runUntil(this::canExport);
    roll("three");

    Replay.Result rest = verify(export(LogRange.ALL));
    assertThat(rest.divergence()).isNull();
    assertThat(rest.from()).isAfter(removed);
    assertThat(rest.commands()).isGreaterThanOrEqualTo(CLUSTERS.size());
    assertThat(rest.installations()).hasSameSizeAs(CLUSTERS);
    assertThatThrownBy(() -> export(new LogRange(null, null, removed)))
        .hasMessageContaining("the history that can be replayed starts at");
  }

  @Test
  void aTopologyThatRestartsFromAChangelogWithoutIndexesDecidesLikeOneThatNeverStopped()
      throws Exception {
    Reconciler first = start("only");
    CLUSTERS.forEach(name -> fleet.cluster(name, "{}"));
    roll("one");
    first.close();

    start("only");
    fleet.plugin("p", Yamls.configMaps("1", "other"));
    fleet.runUntil(
        () ->
            fleet.clusters.values().stream()
                .allMatch(
                    cluster ->
                        cluster.objects.containsKey("ConfigMap default/other")
                            && !holds(cluster, "one")));

    assertThat(verify(export(LogRange.ALL)).divergence()).isNull();
    assertThat(loggedTables())
        .contains("object")
        .doesNotContainAnyElementsOf(new Reconcile().indexTables());
  }

  @Test
  void aDeletedDependencyOfManyClustersAddsNothingToTheLogWhileItWaits() {
    start("only");
    IntStream.range(0, 250).forEach(i -> fleet.cluster("c" + i, "{}"));
    fleet.plugin("base", Yamls.configMaps("1", "base") + "maxRemovals: 1000");
    fleet.plugin("app", Yamls.configMaps("1", "app") + "dependsOn: [base]");
    awaitOnAll("app", "Healthy");
    fleet.hub.delete(FleetKind.PLUGIN, "base");
    awaitOnAll("base", "Waiting");
    Counter decisions = meters.get("only").counter("fleetstream.decisions", "stage", "placement");

    // Once the last statuses have been written, a second passes with no record.
    double[] before = {-1};
    fleet.runUntil(
        Duration.ofSeconds(40),
        () -> {
          LockSupport.parkNanos(Duration.ofSeconds(1).toNanos());
          boolean quiet = decisions.count() == before[0];
          before[0] = decisions.count();
          return quiet;
        });
  }

  private void awaitOnAll(String plugin, String state) {
    fleet.runUntil(
        () ->
            fleet.clusters.keySet().stream()
                .allMatch(name -> fleet.state(name, plugin).startsWith(state)));
  }

  private Reconciler start(String instance) {
    meters.put(instance, new SimpleMeterRegistry());
    Reconciler reconciler =
        new Reconciler(
            kafka,
            dir.resolve("state-" + reconcilers.size()),
            instance,
            1,
            Duration.ofSeconds(1),
            meters.get(instance));
    reconcilers.add(reconciler);
    reconciler.start();
    return reconciler;
  }

  private void roll(String value) {
    fleet.plugin(
        "p",
        "{namespace: n, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {k: %s}}]}"
            .formatted(value));
    fleet.runUntil(
        () -> fleet.clusters.values().stream().allMatch(cluster -> holds(cluster, value)));
    fleet.runUntil(
        () -> CLUSTERS.stream().allMatch(name -> fleet.state(name, "p").startsWith("Healthy")));
  }

  private static boolean holds(ModelCluster cluster, String value) {
    JsonNode map = cluster.objects.get("ConfigMap n/m");
    return map != null && Json.text(map, "/data/k").equals(value);
  }

  /** Of the topology's input, as much as it has decided. */
  private Instant removeAllHistory() throws ExecutionException, InterruptedException {
    Instant before = Instant.now().minusSeconds(1);
    try (Admin admin = kafka.admin()) {
      Map<TopicPartition, RecordsToDelete> heads = new HashMap<>();
      admin
          .listConsumerGroupOffsets(kafka.group("reconciler"))
          .partitionsToOffsetAndMetadata()
          .get()
          .forEach(
              (partition, offset) ->
                  heads.put(partition, RecordsToDelete.beforeOffset(offset.offset())));
      for (Topic topic : List.of(Topic.DECISIONS, Topic.AUDIT, Topic.CHECKPOINTS)) {
        for (int i = 0; i < TopicSetup.DEFAULT_PARTITIONS; i++) {
          heads.put(new TopicPartition(kafka.name(topic), i), RecordsToDelete.beforeOffset(-1));
        }
      }
      admin.deleteRecords(heads).all().get();
    }
    return before;
  }

  private Set<String> loggedTables() {
    String changelog = kafka.group("reconciler") + "-reconcile-changelog";
    List<TopicPartition> partitions =
        IntStream.range(0, TopicSetup.DEFAULT_PARTITIONS)
            .mapToObj(i -> new TopicPartition(changelog, i))
            .toList();
    Set<String> tables = new HashSet<>();
    try (Consumer<String, byte[]> consumer = kafka.consumer(Map.of())) {
      consumer.assign(partitions);
      consumer.seekToBeginning(partitions);
      Map<TopicPartition, Long> ends = consumer.endOffsets(partitions);
      while (partitions.stream().anyMatch(each -> consumer.position(each) < ends.get(each))) {
        consumer
            .poll(Duration.ofMillis(50))
            .forEach(record -> tables.add(record.key().split("/", 2)[0]));
      }
    }
    return tables;
  }

  private boolean canExport() {
    try {
      Export.prepare(kafka, LogRange.ALL).close();
      return true;
    } catch (FleetstreamException e) {
      assertThat(e).hasMessageContaining("no checkpoint is that recent");
      return false;
    }
  }

  private byte[] export(LogRange range) throws IOException {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    try (Export export = Export.prepare(kafka, range)) {
      export.writeTo(out);
    }
    return out.toByteArray();
  }
}
