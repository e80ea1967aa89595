package dev.fleetstream.decide;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Command;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** Two rollouts fill a cluster's window, and the applier has finished none of their commands. */
class DispatchTest {
  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");
  private final List<Command> unfinished = new ArrayList<>();

  private void install(String plugin, int objects, String value) {
    fleet.plugin(
        plugin,
        IntStream.range(0, objects)
            .mapToObj(
                i ->
                    "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s%s, namespace: default}, data: {k: %s}}"
                        .formatted(plugin, i, i == 0 ? "same" : value))
            .collect(joining(", ", "resources: [", "]")));
    fleet.settle();
  }

  @BeforeEach
  void fillTheWindow() {
    install("a", 100, "old");
    install("b", 100, "old");
    install("z", 2, "old");
    fleet.untaken =
        command ->
            command.getHeader().getReason().equals("the desired content changed")
                && unfinished.add(command);
    install("a", 100, "new");
    install("b", 100, "new");
    assertThat(unfinished).hasSize(64);
  }

  @Test
  void driftIsHealedInAnotherPluginAndInOneThatRollsOut() {
    east.edit("ConfigMap default/z0", map -> map.withObjectProperty("data").put("k", "edited"));
    east.delete("ConfigMap default/a0");
    fleet.settle();

    assertThat(east.value("z0")).isEqualTo("same");
    assertThat(east.value("a0")).isEqualTo("same");
  }

  @Test
  void theNextFreePlaceGoesToThePluginWithTheFewestCommandsInFlight() {
    install("z", 2, "new");
    fleet.deliverAgain(unfinished.get(0));
    fleet.settle();

    assertThat(unfinished).hasSize(65);
    assertThat(unfinished.get(64).getHeader().getPlugin()).isEqualTo("z");
  }
}
