package dev.fleetstream.cli.options;

import static java.time.format.DateTimeFormatter.ISO_DATE_TIME;

import dev.fleetstream.schemas.resource.Durations;
import java.time.Clock;
import java.time.DateTimeException;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalDate;
import java.time.LocalDateTime;
import java.time.LocalTime;
import java.time.ZoneId;
import java.time.ZonedDateTime;
import java.time.temporal.TemporalAccessor;
import org.jspecify.annotations.Nullable;
import picocli.CommandLine;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.TypeConversionException;

/** The syntax of times and durations. */
public final class Times {

  /** For the footer of a command that takes a time. */
  public static final String HELP =
      "A time T is a duration before now (10m), a date (2025-01-31, its start), a local time "
          + "(14:30 or \"2025-01-31 14:30\") or RFC 3339.";

  private Times() {}

  public static void requireOrdered(
      CommandLine command, @Nullable Instant since, @Nullable Instant until) {
    if (since != null && until != null && since.isAfter(until)) {
      throw new ParameterException(command, "--since is later than --until");
    }
  }

  /** For options that take a point in time. */
  public static final class PointInTime implements ITypeConverter<Instant> {
    @Override
    public Instant convert(String text) {
      return pointInTime(text, Clock.system(ZoneId.systemDefault()));
    }
  }

  /** For options that take a length of time. */
  public static final class Length implements ITypeConverter<Duration> {
    @Override
    public Duration convert(String text) {
      return duration(text);
    }
  }

  static Duration duration(String text) {
    if (!Durations.isValid(text)) {
      throw new TypeConversionException(
          "\"" + text + "\" is not a duration. Write it like 30s, 10m, 1h30m or 2d.");
    }
    return Durations.parse(text);
  }

  /** A duration means that long ago, a date its start, and a time of day the last such time. */
  static Instant pointInTime(String text, Clock clock) {
    if (Durations.isValid(text)) {
      return clock.instant().minus(duration(text));
    }
    try {
      if (!text.contains(":")) {
        return LocalDate.parse(text).atStartOfDay(clock.getZone()).toInstant();
      }
      if (!text.contains("-")) {
        ZonedDateTime now = ZonedDateTime.now(clock);
        ZonedDateTime today = now.with(LocalTime.parse(text.indexOf(':') == 1 ? "0" + text : text));
        return (today.isAfter(now) ? today.minusDays(1) : today).toInstant();
      }
      TemporalAccessor parsed =
          ISO_DATE_TIME.parseBest(text.replace(' ', 'T'), Instant::from, LocalDateTime::from);
      return parsed instanceof LocalDateTime local
          ? local.atZone(clock.getZone()).toInstant()
          : Instant.from(parsed);
    } catch (DateTimeException e) {
      throw new TypeConversionException(
          "\"%s\" is not a time. Write it like 10m, 2025-01-31, 14:30, \"2025-01-31 14:30\" or 2025-01-31T14:30:00Z."
              .formatted(text));
    }
  }
}
