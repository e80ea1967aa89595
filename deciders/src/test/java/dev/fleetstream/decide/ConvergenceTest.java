package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.store.MemoryStore;
import dev.fleetstream.schemas.wire.WireFormat;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Runs seeded histories of changes and faults: those of {@link RandomFleet}, and of each {@link
 * Scenario}. The properties {@code histories}, {@code moves} and {@code seed} give more, longer or
 * other histories.
 */
class ConvergenceTest {
  private static final int HISTORIES_OF_A_FLEET = 10;
  private static final int MOVES = Integer.getInteger("moves", 8);

  @Test
  void sharedObjectsConvergeThroughLateWrites() {
    seeds(160)
        .forEach(
            seed -> new RandomFleet(seed, seed % 4 == 0 ? 0 : 1).run(HISTORIES_OF_A_FLEET, MOVES));
  }

  @Test
  void noClusterGetsARevisionBeforeItsWave() {
    run(RolloutScenario::new, 40);
  }

  @Test
  void noPluginPrecedesItsDependencies() {
    run(DependencyScenario::new, 40);
  }

  @Test
  void nothingIsDeletedUnderAHold() {
    run(HoldScenario::new, 60);
  }

  @Test
  void otherPeoplesObjectsAreTakenOnlyAsAdoptionAllows() {
    run(AdoptionScenario::new, 60);
  }

  @Test
  void hooksLeaveWhatTheirLatestSpecsSay() {
    run(HookScenario::new, 40);
  }

  @Test
  void helmHooksRunOnceAndInTurn() {
    run(HelmScenario::new, 60);
  }

  /**
   * Rare stalls: a plugin that came back, a lost chunk, and a cluster with nothing to probe with.
   */
  @ParameterizedTest
  @ValueSource(longs = {120, 1482, 2177, 2464})
  void fleetsThatCouldStallComeToRest(long seed) {
    new RandomFleet(seed, 0).run(20, 6);
  }

  @Test
  void aSeedAlwaysGivesTheSameHistory() {
    assertThat(after(1).journal()).isEqualTo(after(1).journal()).isNotEqualTo(after(2).journal());
  }

  @Test
  void theSameLogGivesTheSameRecords() {
    for (long seed = 0; seed < 5; seed++) {
      Simulation fleet = after(seed);
      for (Simulation.Task task : fleet.tasks) {
        MemoryStore fresh = new MemoryStore();
        List<Output> again =
            task.log.stream()
                .flatMap(
                    record ->
                        task
                            .engine
                            .process(fresh, record.input(), WireFormat.encode(record.value()))
                            .stream())
                .toList();
        assertThat(again).isEqualTo(task.outputs);
      }
    }
  }

  private static void run(BiFunction<Long, Integer, Scenario> scenario, int histories) {
    seeds(histories).forEach(seed -> scenario.apply(seed, MOVES).run(HISTORIES_OF_A_FLEET));
  }

  /** One for each fleet. */
  private static LongStream seeds(int histories) {
    long first = Long.getLong("seed", 0);
    int fleets = (Integer.getInteger("histories", histories) - 1) / HISTORIES_OF_A_FLEET + 1;
    return LongStream.range(first, first + fleets).parallel();
  }

  private static FaultySimulation after(long seed) {
    RandomFleet random = new RandomFleet(seed, 1);
    random.run(3, 12);
    return random.fleet;
  }
}
