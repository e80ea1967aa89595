package dev.fleetstream.applier;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ObjectNode;

class ServerWarningsTest {
  @Test
  void anOutcomeHasTheServersWarnings() {
    try (Fleet fleet = new Fleet()) {
      ObjectNode template =
          Fleet.fresh(
              "PodTemplate",
              """
              {'template': {'spec': {'nodeSelector': {'beta.kubernetes.io/os': 'linux'},
                                     'containers': [{'name': 'a', 'image': 'a'}]}}}
              """);

      Outcome outcome = fleet.run(Fleet.creation(template), Result.Created);

      assertThat(outcome.getServerWarnings())
          .singleElement()
          .asString()
          .contains("deprecated", "use \"kubernetes.io/os\" instead");
    }
  }
}
