package dev.fleetstream.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.util.ContextInitializer;
import ch.qos.logback.core.joran.spi.JoranException;
import dev.fleetstream.cli.Run;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.PrintStream;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

class JsonLogsTest {
  private final PrintStream realErr = System.err;
  private final Thread.UncaughtExceptionHandler handler =
      Thread.getDefaultUncaughtExceptionHandler();
  private final ByteArrayOutputStream err = new ByteArrayOutputStream();

  @BeforeEach
  void capture() {
    System.setErr(new PrintStream(err, true, UTF_8));
  }

  @AfterEach
  void restore() throws JoranException {
    System.setErr(realErr);
    Thread.setDefaultUncaughtExceptionHandler(handler);
    LoggerContext logs = (LoggerContext) LoggerFactory.getILoggerFactory();
    logs.reset();
    new ContextInitializer(logs).autoConfig();
  }

  @Test
  void aMessageOfManyLinesAndItsTraceTakeOneLine() {
    JsonLogs.start();

    LoggerFactory.getLogger("ours").warn("a \"{}\"\nb", "é", new IllegalStateException("why"));

    JsonNode line = only("ours");
    assertThat(line.propertyNames())
        .containsExactly("time", "level", "logger", "message", "exception");
    assertThat(Instant.parse(Json.text(line, "/time"))).isBeforeOrEqualTo(Instant.now());
    assertThat(Json.text(line, "/level")).isEqualTo("WARN");
    assertThat(Json.text(line, "/message")).isEqualTo("a \"é\"\nb");
    assertThat(Json.text(line, "/exception")).contains("IllegalStateException: why", "\tat ");
  }

  @Test
  void whatALibraryPrintsAndWhatEndsAThreadAreJsonToo() throws InterruptedException {
    JsonLogs.start();
    Thread dying =
        new Thread(
            () -> {
              throw new IllegalStateException("unhandled");
            });

    System.err.print("printed in ");
    System.err.println("two parts");
    dying.start();
    dying.join();

    assertThat(Json.text(only("stderr"), "/message")).isEqualTo("printed in two parts");
    assertThat(Json.text(only("java.lang.Thread"), "/exception")).contains("unhandled");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          applier --log-format json                         | text | 2 | --kafka
          applier --port 99999                              | json | 2 | 99999
          up --port 70000 --log-format=json                 | text | 2 | not a port
          demo --no-such-flag                               | json | 2 | --no-such-flag
          console --kafka 127.0.0.1:1 --kafka-config absent | json | 1 | cannot read absent
          """)
  void aCommandsLastWordsAreJson(String command, String variable, int status, String words) {
    Run run = Run.of("", Map.of("FLEETSTREAM_LOG_FORMAT", variable), List.of(command.split(" ")));

    assertThat(run.status()).isEqualTo(status);
    assertThat(run.err()).isEmpty();
    JsonNode line = only(Terminal.class.getName());
    assertThat(Json.text(line, "/level")).isEqualTo("ERROR");
    assertThat(Json.text(line, "/message")).contains(words);
    assertThat(line.has("exception")).isFalse();
  }

  @Test
  void aCommandThatDoesNotStayUpIgnoresTheVariable() {
    Run.of("", Map.of("FLEETSTREAM_LOG_FORMAT", "json"), List.of("wait")).fails(2, "--for");
  }

  private JsonNode only(String logger) {
    List<JsonNode> lines =
        err.toString(UTF_8)
            .lines()
            .map(Json::parse)
            .filter(line -> Json.text(line, "/logger").equals(logger))
            .toList();
    assertThat(lines).hasSize(1);
    return lines.get(0);
  }
}
