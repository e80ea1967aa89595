package dev.fleetstream.cli.options;

import static java.time.format.DateTimeFormatter.ISO_DATE_TIME;

import java.math.BigDecimal;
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
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.TypeConversionException;

/** The syntax of times and durations. */
public final class Times {
  private static final Pattern PART =
      Pattern.compile("([0-9]{1,9}(?:\\.[0-9]{1,9})?)(ms|s|m|h|d|w)");
  private static final Pattern DURATION = Pattern.compile("0|(?:" + PART + "){1,6}");

  private Times() {}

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
    if (!DURATION.matcher(text).matches()) {
      throw new TypeConversionException(
          "\"" + text + "\" is not a duration. Write it like 30s, 10m, 1h30m or 2d.");
    }
    Duration total = Duration.ZERO;
    for (Matcher part = PART.matcher(text); part.find(); ) {
      BigDecimal unit = BigDecimal.valueOf(unit(part.group(2)).toMillis());
      total = total.plusMillis(new BigDecimal(part.group(1)).multiply(unit).longValue());
    }
    return total;
  }

  /** A duration means that long ago, a date its start, and a time of day the last such time. */
  static Instant pointInTime(String text, Clock clock) {
    if (DURATION.matcher(text).matches()) {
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

  private static Duration unit(String symbol) {
    return switch (symbol) {
      case "ms" -> Duration.ofMillis(1);
      case "s" -> Duration.ofSeconds(1);
      case "m" -> Duration.ofMinutes(1);
      case "h" -> Duration.ofHours(1);
      case "d" -> Duration.ofDays(1);
      default -> Duration.ofDays(7);
    };
  }
}
