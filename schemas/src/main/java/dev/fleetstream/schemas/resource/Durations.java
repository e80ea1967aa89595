package dev.fleetstream.schemas.resource;

import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Lengths of time as specs spell them, such as 90s or 1h30m. */
public final class Durations {
  public static final String PATTERN = "^([0-9]{1,6}[smhd]){1,4}$";

  private static final Pattern TERM = Pattern.compile("([0-9]{1,6})([smhd])");

  private Durations() {}

  /** For text that the definition has held against {@link #PATTERN}. */
  public static Duration parse(String text) {
    return TERM.matcher(text).results().map(Durations::term).reduce(Duration.ZERO, Duration::plus);
  }

  private static Duration term(MatchResult term) {
    return Duration.of(
        Long.parseLong(term.group(1)),
        switch (term.group(2)) {
          case "s" -> ChronoUnit.SECONDS;
          case "m" -> ChronoUnit.MINUTES;
          case "h" -> ChronoUnit.HOURS;
          default -> ChronoUnit.DAYS;
        });
  }
}
