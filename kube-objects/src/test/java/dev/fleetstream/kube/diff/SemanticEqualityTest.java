package dev.fleetstream.kube.diff;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class SemanticEqualityTest {
  @ParameterizedTest
  @Timeout(10)
  @CsvSource({
    "500m, 0.5, true",
    "500m, .5, true",
    "1, 1., true",
    "1536Mi, 1.5Gi, true",
    "1k, 1e3, true",
    "1e3, 1E+3, true",
    "1m, 1e-3, true",
    "1, +1, true",
    "-1500m, -1.5, true",
    "2E, 2000P, true",
    "1Pi, 1024Ti, true",
    "1Ei, 1024Pi, true",
    "1u, 1000n, true",
    "1, -1, false",
    "1G, 1Gi, false",
    "1k, 1K, false",
    "1, one, false",
    "1, 1e999999999, false"
  })
  void aQuantityEqualsItsOtherSpellings(String stored, String written, boolean same) {
    assertThat(SemanticEquality.holds(in("limits", stored), in("limits", written))).isEqualTo(same);
    assertThat(SemanticEquality.holds(in("data", stored), in("data", written))).isFalse();
  }

  private static JsonNode in(String field, String value) {
    return Json.object().set(field, Json.object().put("cpu", value));
  }
}
