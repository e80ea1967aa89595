package dev.fleetstream.cli.shell;

import static java.nio.charset.StandardCharsets.UTF_8;

import ch.qos.logback.classic.Level;
import ch.qos.logback.classic.Logger;
import ch.qos.logback.classic.spi.ILoggingEvent;
import ch.qos.logback.classic.spi.ThrowableProxyUtil;
import ch.qos.logback.core.AppenderBase;
import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns all of standard error into one JSON object a line. Logback's own encoder gives the time as
 * a number and a trace as a tree of frames, which log stores do not show as such.
 */
final class JsonLogs {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd'T'HH:mm:ss.SSSX").withZone(ZoneOffset.UTC);

  private JsonLogs() {}

  static boolean areOn() {
    return System.err instanceof Diverted;
  }

  static void start() {
    if (areOn()) {
      return;
    }
    Logger root = logger(Logger.ROOT_LOGGER_NAME);
    Appender appender = new Appender(System.err);
    appender.setContext(root.getLoggerContext());
    appender.start();
    root.detachAndStopAllAppenders();
    root.addAppender(appender);
    logger(Terminal.class.getName()).setLevel(Level.INFO);
    System.setErr(new Diverted());
    Thread.setDefaultUncaughtExceptionHandler(
        (thread, fault) ->
            logger(Thread.class.getName()).error("the thread {} failed", thread.getName(), fault));
  }

  private static Logger logger(String name) {
    return (Logger) LoggerFactory.getLogger(name);
  }

  private static final class Appender extends AppenderBase<ILoggingEvent> {
    private final PrintStream err;

    Appender(PrintStream err) {
      this.err = err;
    }

    @Override
    protected void append(ILoggingEvent event) {
      ObjectNode line =
          Json.object()
              .put("time", TIME.format(event.getInstant()))
              .put("level", event.getLevel().toString())
              .put("logger", event.getLoggerName())
              .put("message", event.getFormattedMessage());
      if (event.getThrowableProxy() != null) {
        line.put("exception", ThrowableProxyUtil.asString(event.getThrowableProxy()).strip());
      }
      err.writeBytes((line + "\n").getBytes(UTF_8));
      err.flush();
    }
  }

  /** Takes the place of standard error, for libraries that print and do not log. */
  private static final class Diverted extends PrintStream {
    Diverted() {
      super(new Lines(), true, UTF_8);
    }
  }

  private static final class Lines extends OutputStream {
    private static final int LONGEST = 64 << 10;

    private final ByteArrayOutputStream line = new ByteArrayOutputStream();

    @Override
    public void write(int next) {
      if (next != '\n') {
        line.write(next);
      }
      if (next == '\n' || line.size() >= LONGEST) {
        String text = line.toString(UTF_8).stripTrailing();
        line.reset();
        if (!text.isEmpty()) {
          logger("stderr").warn("{}", text);
        }
      }
    }

    @Override
    public void write(byte[] bytes, int start, int length) {
      for (int at = start; at < start + length; at++) {
        write(bytes[at]);
      }
    }
  }
}
