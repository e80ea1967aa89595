package dev.fleetstream.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.LoggerContext;
import ch.qos.logback.classic.encoder.PatternLayoutEncoder;
import ch.qos.logback.classic.spi.Configurator;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.core.ConsoleAppender;
import ch.qos.logback.core.spi.ContextAwareBase;
import java.util.List;
import org.slf4j.LoggerFactory;

/** Sets up logs on standard error. It is code, as parsing XML would slow every command's start. */
public final class Logging extends ContextAwareBase implements Configurator {
  private static final String OURS = "dev.fleetstream";

  /** These log each retry, and each fault that the services report themselves, with a trace. */
  private static final List<String> NOISY =
      List.of(
          "org.apache.kafka",
          "kafka.server.ControllerApis",
          "kafka.server.ReplicaManager",
          "state.change.logger",
          "org.eclipse.jetty",
          "io.javalin");

  /** The embedded broker halts the process on a failed disk, and only these say why. */
  private static final List<String> BROKER =
      List.of("kafka", "org.apache.kafka.server.fault", "org.apache.kafka.storage");

  /** The rest of "org.apache.kafka" is the embedded broker. */
  private static final List<String> KAFKA_CLIENTS =
      List.of("org.apache.kafka.clients", "org.apache.kafka.common", "org.apache.kafka.streams");

  @Override
  public ExecutionStatus configure(LoggerContext logs) {
    PatternLayoutEncoder encoder = new PatternLayoutEncoder();
    encoder.setContext(logs);
    encoder.setCharset(UTF_8);
    // A message may quote a cluster, which must not send control sequences to the terminal.
    encoder.setPattern(
        "%d{yyyy-MM-dd'T'HH:mm:ss.SSSXXX} %-5level %logger{0}: %replace(%msg){'\\p{Cc}+', ' '}%n");
    encoder.start();
    ConsoleAppender<ILoggingEvent> appender = new ConsoleAppender<>();
    appender.setContext(logs);
    appender.setTarget("System.err");
    appender.setEncoder(encoder);
    appender.start();
    Logger root = logs.getLogger(Logger.ROOT_LOGGER_NAME);
    root.addAppender(appender);
    root.setLevel(Level.WARN);
    NOISY.forEach(name -> logs.getLogger(name).setLevel(Level.OFF));
    BROKER.forEach(name -> logs.getLogger(name).setLevel(Level.ERROR));
    return ExecutionStatus.DO_NOT_INVOKE_NEXT_IF_ANY;
  }

  /** For a process that stays up. */
  public static void ofServices(boolean verbose) {
    if (verbose) {
      verbose();
    } else {
      informative();
    }
  }

  /** Adds what Fleetstream's services do, and the warnings of Kafka's clients. */
  public static void informative() {
    set(OURS, Level.INFO);
    Logger root = logger(Logger.ROOT_LOGGER_NAME);
    KafkaWarnings warnings = new KafkaWarnings(root::callAppenders);
    warnings.setContext(root.getLoggerContext());
    warnings.start();
    for (String name : KAFKA_CLIENTS) {
      Logger client = logger(name);
      client.detachAndStopAllAppenders();
      client.addAppender(warnings);
      client.setAdditive(false);
      client.setLevel(Level.WARN);
    }
  }

  /** Also logs what the libraries report. */
  public static void verbose() {
    set(OURS, Level.DEBUG);
    NOISY.forEach(name -> set(name, Level.INFO));
    BROKER.forEach(name -> set(name, Level.INFO));
  }

  private static void set(String logger, Level level) {
    logger(logger).setLevel(level);
  }

  private static Logger logger(String name) {
    return (Logger) LoggerFactory.getLogger(name);
  }
}
