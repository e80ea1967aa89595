package dev.fleetstream.cli.options;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Clock;
import java.time.Instant;
import java.time.ZoneId;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import picocli.CommandLine.TypeConversionException;

class TimesTest {
  private static final Clock NOON_IN_BERLIN =
      Clock.fixed(Instant.parse("2025-01-31T11:00:00Z"), ZoneId.of("Europe/Berlin"));

  @ParameterizedTest
  @CsvSource({
    "10m, 2025-01-31T10:50:00Z",
    "1h30m, 2025-01-31T09:30:00Z",
    "1.5d, 2025-01-29T23:00:00Z",
    "500ms, 2025-01-31T10:59:59.500Z",
    "2025-01-30, 2025-01-29T23:00:00Z",
    "9:15, 2025-01-31T08:15:00Z",
    "23:00:30, 2025-01-30T22:00:30Z",
    "2025-07-01 08:00, 2025-07-01T06:00:00Z",
    "2025-01-31T08:00:05, 2025-01-31T07:00:05Z",
    "2025-01-31T08:00:00.25Z, 2025-01-31T08:00:00.250Z",
    "2025-01-31t08:00:00-05:00, 2025-01-31T13:00:00Z"
  })
  void aTimeIsADurationADateALocalTimeOrRfc3339(String text, Instant expected) {
    assertThat(Times.pointInTime(text, NOON_IN_BERLIN)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "10", "-5m", "10 m", "2025-02-30", "25:00", "yesterday"})
  void anythingElseIsRefused(String text) {
    assertThatThrownBy(() -> Times.pointInTime(text, NOON_IN_BERLIN))
        .isInstanceOf(TypeConversionException.class);
  }
}
