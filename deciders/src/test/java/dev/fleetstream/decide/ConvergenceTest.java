package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.decide.core.MemoryStore;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.schemas.wire.WireFormat;
import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Holds {@link RandomFleet}s to the {@link Invariants}. The properties {@code histories}, {@code
 * moves} and {@code seed} give more, longer or other histories.
 */
class ConvergenceTest {
  private static final int HISTORIES_OF_A_FLEET = 20;

  @Test
  void everyHistoryKeepsTheInvariants() {
    long first = Long.getLong("seed", 0);
    int moves = Integer.getInteger("moves", 6);
    int fleets = (Integer.getInteger("histories", 2_000) - 1) / HISTORIES_OF_A_FLEET + 1;
    LongStream.range(first, first + fleets)
        .parallel()
        .forEach(seed -> new RandomFleet(seed).live(HISTORIES_OF_A_FLEET, moves));
  }

  /**
   * Rare stalls: a plugin that came back, a lost chunk, and a cluster with nothing to probe with.
   */
  @ParameterizedTest
  @ValueSource(longs = {120, 1482, 2177, 2464})
  void fleetsThatCouldStallComeToRest(long seed) {
    new RandomFleet(seed).live(HISTORIES_OF_A_FLEET, 6);
  }

  @Test
  void aSeedAlwaysGivesTheSameHistory() {
    assertThat(lived(1).journal()).isEqualTo(lived(1).journal()).isNotEqualTo(lived(2).journal());
  }

  @Test
  void theSameLogGivesTheSameRecords() {
    for (long seed = 0; seed < 5; seed++) {
      Simulation fleet = lived(seed);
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

  private static FaultySimulation lived(long seed) {
    RandomFleet random = new RandomFleet(seed);
    random.live(3, 12);
    return random.fleet;
  }
}
