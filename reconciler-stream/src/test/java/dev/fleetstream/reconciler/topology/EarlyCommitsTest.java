package dev.fleetstream.reconciler.topology;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Input;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

class EarlyCommitsTest {
  @Test
  void aLongStepCallsForACommitThoughItSendsNoCommand() {
    Input input = new Input("east", new Position("events", 0, 0L), 0);
    long second = Duration.ofSeconds(1).toNanos();

    assertThat(new EarlyCommits().isDue(input, List.of(), System.nanoTime() + second)).isFalse();
    assertThat(new EarlyCommits().isDue(input, List.of(), System.nanoTime() - second)).isTrue();
  }
}
