package dev.fleetstream.reconciler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.reconciler.core.Output;
import dev.fleetstream.reconciler.core.Timers;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kafka.WireFormat;
import dev.fleetstream.schemas.kube.ObjectRefs;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import net.jqwik.api.ShrinkingMode;

/** Edits, drift, lost events and repeated commands, in any order, end in the desired objects. */
class ConvergenceTest {
  private static final List<String> NAMES = List.of("a", "b", "c", "d");

  /** Each plugin's objects and their one value, oldest plugin first. */
  private final Map<String, Map<String, String>> plugins = new LinkedHashMap<>();

  private final Map<String, Boolean> selected = new TreeMap<>();

  @Property(tries = 100, seed = "20261226", shrinking = ShrinkingMode.OFF)
  void membersEndAsTheSpecsSayAndEveryWriteIsAudited(@ForAll long seed) {
    Simulation fleet = stormy(seed);

    for (ModelCluster cluster : fleet.clusters.values()) {
      Map<String, String> wanted = new TreeMap<>();
      if (selected.get(cluster.name)) {
        plugins.values().forEach(objects -> objects.forEach(wanted::putIfAbsent));
      }
      Map<String, String> actual = new TreeMap<>();
      cluster
          .objects
          .values()
          .forEach(
              object ->
                  actual.put(Json.text(object, "/metadata/name"), Json.text(object, "/data/k")));
      assertThat(actual).as(cluster.name).isEqualTo(wanted);
      assertThat(
              fleet.all(AuditRecord.class).stream()
                  .filter(
                      record -> record.getCluster().equals(cluster.name) && !record.getRecovered())
                  .map(
                      record -> record.getOutcome() + " " + ObjectRefs.describe(record.getObject()))
                  .filter(write -> write.matches("(Created|Configured|Deleted) .*")))
          .containsExactlyElementsOf(cluster.writes);
    }
    assertThat(fleet.installations.values())
        .allMatch(status -> status.getState() == InstallationState.Healthy);
    assertThat(fleet.tasks).allMatch(task -> Timers.wakes(task.store).isEmpty());
  }

  @Property(tries = 10, seed = "20261226", shrinking = ShrinkingMode.OFF)
  void theSameLogGivesTheSameRecords(@ForAll long seed) {
    Simulation fleet = stormy(seed);
    Simulation replay = new Simulation(0);

    for (int i = 0; i < fleet.tasks.size(); i++) {
      Simulation.Task fresh = replay.tasks.get(i);
      List<Output> again =
          fleet.tasks.get(i).log.stream()
              .flatMap(
                  record ->
                      fresh
                          .engine
                          .process(fresh.store, record.input(), WireFormat.encode(record.value()))
                          .stream())
              .toList();
      assertThat(again).isEqualTo(fleet.tasks.get(i).outputs);
    }
  }

  private Simulation stormy(long seed) {
    plugins.clear();
    Random random = new Random(seed);
    Simulation fleet = new Simulation(seed);
    for (String name : List.of("east", "west")) {
      label(fleet, name, true);
    }
    for (int i = 0; i < 40; i++) {
      disturb(fleet, random);
      fleet.advance(random.nextInt(40));
      fleet.jump(random.nextInt(4) == 0 ? 6_000 : 100);
    }
    // A conflict holds back pruning, so the plugins come to agree in the end.
    Map<String, String> agreed = new HashMap<>();
    plugins.forEach(
        (plugin, objects) -> {
          objects.replaceAll((name, value) -> agreed.computeIfAbsent(name, unused -> value));
          specify(fleet, plugin, objects);
        });
    fleet.pass(Duration.ofMinutes(2));
    return fleet;
  }

  private void disturb(Simulation fleet, Random random) {
    ModelCluster cluster = fleet.clusters.get(random.nextBoolean() ? "east" : "west");
    String object = "ConfigMap default/" + NAMES.get(random.nextInt(NAMES.size()));
    int choice = random.nextInt(8);
    if (choice < 2) {
      respecify(fleet, random);
    } else if (choice == 2) {
      label(fleet, cluster.name, random.nextInt(3) > 0);
    } else if (choice == 3 && !fleet.delivered.isEmpty()) {
      fleet.deliverAgain(fleet.delivered.get(random.nextInt(fleet.delivered.size())));
    } else if (choice == 4) {
      cluster.watch.removeIf(event -> event.getFacts() == null);
      cluster.list();
    } else if (choice == 5 && cluster.objects.containsKey(object)) {
      cluster.edit(object, edited -> edited.withObjectProperty("data").put("k", "edited"));
    } else if (choice == 6 && cluster.objects.containsKey(object)) {
      cluster.delete(object);
    } else if (cluster.objects.containsKey(object)) {
      cluster.edit(object, edited -> edited.putObject("status").put("beat", random.nextInt()));
    }
  }

  private void respecify(Simulation fleet, Random random) {
    String plugin = random.nextBoolean() ? "p" : "q";
    Map<String, String> objects = new TreeMap<>();
    NAMES.stream()
        .filter(name -> random.nextBoolean())
        .forEach(name -> objects.put(name, "v" + random.nextInt(2)));
    plugins.put(plugin, objects);
    specify(fleet, plugin, objects);
  }

  private static void specify(Simulation fleet, String plugin, Map<String, String> objects) {
    fleet.plugin(
        plugin,
        "installStrategy: {type: Selector, clusterSelector: {matchLabels: {fleet: 'true'}}}\nresources: "
            + objects.entrySet().stream()
                .map(
                    o ->
                        "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: %s}}"
                            .formatted(o.getKey(), o.getValue()))
                .toList());
  }

  private void label(Simulation fleet, String cluster, boolean in) {
    selected.put(cluster, in);
    fleet.cluster(cluster, "{fleet: '" + in + "'}");
  }
}
