package dev.fleetstream.cli.shell;

import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.spi.LoggingEvent;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

class KafkaWarningsTest {
  private final List<String> lines = new ArrayList<>();
  private final KafkaWarnings warnings =
      new KafkaWarnings(event -> lines.add(event.getFormattedMessage()));

  @Test
  void aWarningThatEveryClientRepeatsIsLoggedOnceInAPeriodAndHidesNoOther() {
    for (int second = 0; second <= KafkaWarnings.PERIOD.toSeconds(); second++) {
      warn(
          second,
          "[Consumer clientId=c-%d] Connection to node %d failed".formatted(second, second % 3));
      if (second == 9) {
        warn(second, "[Producer] Authentication failed");
      }
    }

    assertThat(lines)
        .containsExactly(
            "[Consumer clientId=c-0] Connection to node 0 failed",
            "[Producer] Authentication failed",
            "[Consumer clientId=c-300] Connection to node 0 failed");
  }

  private void warn(int second, String message) {
    LoggingEvent event = new LoggingEvent();
    event.setLoggerName("org.apache.kafka.clients.NetworkClient");
    event.setLevel(Level.WARN);
    event.setInstant(Instant.ofEpochSecond(second));
    event.setMessage(message);
    warnings.append(event);
  }
}
