package dev.fleetstream.cli.shell;

import java.util.regex.Pattern;

/** Colours a finished table, so that its columns are measured without escapes. */
final class Colours {
  private static final Pattern HEADING = Pattern.compile("(?m)^[A-Z]+(  +[A-Z][A-Z0-9 ]*)+$");
  private static final Pattern RED = cell("Failed|Unreachable|Halted|RolledBack");
  private static final Pattern YELLOW = cell("Held|Drifted|Warning|AwaitingApproval|Deleted");
  private static final Pattern GREEN = cell("Healthy|Passed|Done|Created");
  private static final Pattern BLUE = cell("Applying|Applied|Progressing|Configured");

  private Colours() {}

  static String paint(String table) {
    String painted = wrap(HEADING, 1, table);
    painted = wrap(RED, 31, painted);
    painted = wrap(GREEN, 32, painted);
    painted = wrap(YELLOW, 33, painted);
    return wrap(BLUE, 36, painted);
  }

  private static Pattern cell(String words) {
    return Pattern.compile("(?m)(?<=^|  )(" + words + ")(?=  |$| \\()");
  }

  private static String wrap(Pattern words, int style, String text) {
    return words.matcher(text).replaceAll("\u001b[" + style + "m$0\u001b[0m");
  }
}
