package dev.fleetstream.reconciler.input;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.decide.core.Input;
import dev.fleetstream.decide.store.MemoryStore;
import dev.fleetstream.decide.store.StateCodec;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Records are written as OFFSET@TIME. The log had ten offsets when the process started. */
class DecidedOffsetTest {
  private final MemoryStore store = new MemoryStore();
  private final List<String> resets = new ArrayList<>();

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      # before       | start | read after a restart | decided   | reported
      0@5 1@7        | 0     | 3@7 4@6              | 3@7 4@6   |
      0@5 1@9 2@7    | 0     | 0@5 1@9 2@7 3@7      | 3@7       | passes over
      0@5 1@6 2@7    | 0     | 0@5 1@8 2@8          | 1@8 2@8   | passes over
      0@5 1@6 2@7    | 0     | 1@8 2@8              | 1@8 2@8   | lost offsets 1 to 2
      0@5            | 4     | 4@9 5@9              | 4@9 5@9   | removed offsets 1 to 3
      0@5            | 50    | 1@6 50@9             | 1@6 50@9  | removed offsets 2 to 49
      0@5            | 0     | 1@6 50@9             | 1@6 50@9  |
      """)
  void onlyWhatIsNewIsDecided(
      String before, long start, String read, String decided, String reported) {
    decide(0, before);

    assertThat(decide(start, read)).isEqualTo(decided);
    assertReported(reported);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      5@7 6@7         | 5@7 6@7 |
      2@5 3@7 4@8 5@8 | 4@8 5@8 | passes over
      0@7 1@8         | 1@8     | passes over
      10@3            | 10@3    |
      """)
  void aStoreWithOnlyAClockGoesByThat(String read, String decided, String reported) {
    store.put("counter/clock", StateCodec.encode(new Count(7L)));

    assertThat(decide(0, read)).isEqualTo(decided);
    assertReported(reported);
  }

  private void assertReported(String words) {
    if (words == null) {
      assertThat(resets).isEmpty();
    } else {
      assertThat(resets).singleElement().asString().contains(words);
    }
  }

  private String decide(long logStart, String records) {
    DecidedOffset decided =
        new DecidedOffset(store, new FixedBounds(logStart, 10, 0), (at, what) -> resets.add(what));
    return String.join(
        " ", Stream.of(records.split(" ")).filter(it -> decided.advanceTo(input(it))).toList());
  }

  private static Input input(String record) {
    String[] parts = record.split("@", 2);
    return new Input(
        "east", new Position("events", 0, Long.parseLong(parts[0])), Long.parseLong(parts[1]));
  }
}
