package dev.fleetstream.cli.shell;

import static java.util.Objects.requireNonNullElse;

import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.IThrowableProxy;
import ch.qos.logback.classic.spi.LoggingEvent;
import ch.qos.logback.core.AppenderBase;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import java.util.regex.Pattern;

/**
 * Passes on the warnings of Kafka's clients, each on one line. Some twenty clients repeat theirs
 * every second while a broker is away, so each kind is passed on once in a period.
 */
final class KafkaWarnings extends AppenderBase<ILoggingEvent> {
  static final Duration PERIOD = Duration.ofMinutes(5);

  private static final int KINDS_IN_A_PERIOD = 50;
  private static final int MAX_LENGTH = 1_000;

  /** The clients' names, and addresses, partitions and offsets. */
  private static final Pattern VARIABLE_PARTS = Pattern.compile("\\[[^]]*]|\\S*\\d\\S*");

  /** What a healthy start causes. */
  private static final List<String> ROUTINE =
      List.of(
          // The topology has no global store.
          "processing.exception.handler.global.enabled",
          // The demo's folder is temporary on purpose, and lost stores are read back.
          "Using an OS temp directory");

  private final Consumer<ILoggingEvent> log;
  private final Map<String, Long> lastPassed = new HashMap<>();

  KafkaWarnings(Consumer<ILoggingEvent> log) {
    this.log = log;
  }

  @Override
  protected void append(ILoggingEvent event) {
    String message = event.getFormattedMessage() + cause(event);
    if (ROUTINE.stream().anyMatch(message::contains)) {
      return;
    }
    message = message.substring(0, Math.min(MAX_LENGTH, message.length()));
    long now = event.getTimeStamp();
    lastPassed.values().removeIf(time -> Math.abs(now - time) >= PERIOD.toMillis());
    String kind = event.getLoggerName() + VARIABLE_PARTS.matcher(message).replaceAll("");
    if (lastPassed.size() < KINDS_IN_A_PERIOD && lastPassed.putIfAbsent(kind, now) == null) {
      LoggingEvent line = new LoggingEvent();
      line.setLoggerName(event.getLoggerName());
      line.setLevel(event.getLevel());
      line.setInstant(event.getInstant());
      line.setMDCPropertyMap(Map.of());
      line.setMessage(message);
      log.accept(line);
    }
  }

  private static String cause(ILoggingEvent event) {
    IThrowableProxy cause = event.getThrowableProxy();
    return cause == null ? "" : ": " + requireNonNullElse(cause.getMessage(), cause.getClassName());
  }
}
