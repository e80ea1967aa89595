package dev.fleetstream.schemas.resource;

import java.math.BigDecimal;
import java.time.Duration;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;

/** Lengths of time in specs and flags, such as 90s or 1h30m. */
public final class Durations {
  /** What the CustomResourceDefinitions accept. Flags also take fractions, ms, w, and a bare 0. */
  public static final String PATTERN = "^([0-9]{1,6}[smhd]){1,4}$";

  private static final Pattern TERM =
      Pattern.compile("([0-9]{1,9}(?:\\.[0-9]{1,9})?)(ms|s|m|h|d|w)");
  private static final Pattern DURATION = Pattern.compile("0|(?:" + TERM + "){1,6}");

  private Durations() {}

  public static boolean isValid(String text) {
    return DURATION.matcher(text).matches();
  }

  /** For text that {@link #isValid}, which all that matches {@link #PATTERN} is. */
  public static Duration parse(String text) {
    return TERM.matcher(text).results().map(Durations::term).reduce(Duration.ZERO, Duration::plus);
  }

  private static Duration term(MatchResult term) {
    Duration unit =
        switch (term.group(2)) {
          case "ms" -> Duration.ofMillis(1);
          case "s" -> Duration.ofSeconds(1);
          case "m" -> Duration.ofMinutes(1);
          case "h" -> Duration.ofHours(1);
          case "d" -> Duration.ofDays(1);
          default -> Duration.ofDays(7);
        };
    return Duration.ofMillis(
        new BigDecimal(term.group(1)).multiply(BigDecimal.valueOf(unit.toMillis())).longValue());
  }
}
