package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.withinPercentage;

import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.StateCodec;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What placement reads from its store, and its index of bindings. */
class PlacementStoreTest {
  private static final String SPEC =
      """
      resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m, namespace: default}, data: {v: %s}}]
      health: [{target: {kind: ConfigMap}, healthy: "object.data.v == 'a' || has(object.ready)"}]
      """;
  private static final String WAVES =
      "rollout: {waves: [{name: all, clusterSelector: {}, maxConcurrent: 1}], progressDeadline: 1h}";

  @ParameterizedTest
  @ValueSource(strings = {"", WAVES})
  void aClusterThatBecomesHealthyCostsTheSameReadsInAnyFleet(String rollout) {
    assertThat(readsForOneHealthyCluster(120, rollout))
        .isCloseTo(readsForOneHealthyCluster(12, rollout), withinPercentage(10));
  }

  @Test
  void aRolloutGoesOnFromAStoreThatHasOnlyTheIndexOfTheFirstRelease() {
    Simulation fleet = upgrading(3, WAVES);
    Store store = fleet.tasks.get(0).store;
    PlacementTable.INDEXES.forEach(
        table -> store.keys(table + "/", "", Integer.MAX_VALUE).forEach(store::delete));
    store.put("tally/p/Healthy", StateCodec.encode(new Count(2L)));

    fleet.restartTopology(false);
    fleet.clusters.keySet().forEach(cluster -> makeHealthy(fleet, cluster));

    assertThat(status(fleet, "healthy")).isEqualTo("3/3");
    assertThat(status(fleet, "rollout/phase")).isEqualTo("Complete");
    assertThat(store.keys("tally/", "", 1)).isEmpty();
  }

  /**
   * They cover its report, the rollout's reviews, the next cluster's admission, and the statuses.
   */
  private static int readsForOneHealthyCluster(int clusters, String rollout) {
    CountingSimulation fleet = upgrading(clusters, rollout);
    String before = fleet.hub.objects.get("FleetPlugin/p").get("status").toString();
    fleet.reads = 0;

    makeHealthy(fleet, "c100");

    assertThat(fleet.hub.objects.get("FleetPlugin/p").get("status").toString())
        .isNotEqualTo(before);
    return fleet.reads;
  }

  /** The second revision is unhealthy wherever it has come. */
  private static CountingSimulation upgrading(int clusters, String rollout) {
    CountingSimulation fleet = new CountingSimulation();
    IntStream.range(100, 100 + clusters).forEach(i -> fleet.cluster("c" + i, "{}"));
    fleet.plugin("p", SPEC.formatted("a"));
    fleet.pass(Duration.ofMinutes(2));
    fleet.plugin("p", SPEC.formatted("b") + rollout);
    fleet.pass(Duration.ofSeconds(30));
    return fleet;
  }

  private static void makeHealthy(Simulation fleet, String cluster) {
    fleet.clusters.get(cluster).edit("ConfigMap default/m", map -> map.put("ready", true));
    fleet.pass(Duration.ofSeconds(20));
  }

  private static String status(Simulation fleet, String path) {
    return Json.text(fleet.hub.objects.get("FleetPlugin/p"), "/status/" + path);
  }

  /** Counts the values and keys that placement reads. */
  private static final class CountingSimulation extends Simulation {
    int reads;

    CountingSimulation() {
      super(1);
    }

    @Override
    List<Output> decide(Task task, Logged record) {
      return task != tasks.get(0)
          ? super.decide(task, record)
          : task.engine.process(counting(task.store), record.input(), record.value());
    }

    private Store counting(Store store) {
      return new Store() {
        @Override
        public byte[] get(String key) {
          reads++;
          return store.get(key);
        }

        @Override
        public List<String> keys(String prefix, String after, int limit) {
          List<String> keys = store.keys(prefix, after, limit);
          reads += 1 + keys.size();
          return keys;
        }

        @Override
        public void put(String key, byte[] value) {
          store.put(key, value);
        }

        @Override
        public void delete(String key) {
          store.delete(key);
        }
      };
    }
  }
}
