package dev.fleetstream.kube.definitions;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.resource.FleetKind;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

class ValidationRulesTest {
  private static final String RESERVED =
      "as|break|const|continue|else|for|function|if|import|in|let|loop|namespace|package|return|var|void|while";

  /** Kubernetes 1.30 refuses the whole definition for `self.namespace`, and 1.34 does not. */
  @ParameterizedTest
  @EnumSource(FleetKind.class)
  void aFieldWhoseNameCelReservesIsEscaped(FleetKind kind) {
    assertThat(Definitions.of(kind).findValuesAsString("rule"))
        .isNotEmpty()
        .noneMatch(rule -> rule.matches("(?s).*\\w\\.(" + RESERVED + ")\\b.*"));
  }
}
