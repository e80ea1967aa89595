package dev.fleetstream.kafka.registry;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class RegistryAddressTest {
  @Test
  void aLoginLeavesTheUrl() {
    RegistryAddress address =
        RegistryAddress.parse("https://key:a+b%2Fc@localhost:8081/apis/", null);

    assertThat(address.login()).isEqualTo("key:a+b/c");
    assertThat(address).hasToString("https://localhost:8081/apis");
    assertThat(RegistryAddress.parse("http://a:b@localhost", "c:d").login()).isEqualTo("c:d");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "u:hunter2@localhost",
        "http://u:hunter2/x@localhost",
        "http://u:hunter2%zz@localhost",
        "http://u:hunter2@local host",
        "http://u:hunter2",
        "http://hunter2@localhost"
      })
  void aMalformedOneIsRefusedWithoutBeingQuoted(String url) {
    assertThatThrownBy(() -> RegistryAddress.parse(url, null))
        .isInstanceOf(IllegalArgumentException.class)
        .hasNoCause()
        .hasMessageNotContaining("hunter2");
  }
}
