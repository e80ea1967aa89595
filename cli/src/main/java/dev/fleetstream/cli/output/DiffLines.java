package dev.fleetstream.cli.output;

import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** The diff of a timeline's entry or an explanation's step, a line for each field. */
public final class DiffLines {
  private static final Pattern ESCAPE = Pattern.compile("\\\\([n\"\\\\])");

  private DiffLines() {}

  public static List<String> of(JsonNode diff) {
    return diff.valueStream().flatMap(field -> lines(field).stream()).toList();
  }

  private static List<String> lines(JsonNode field) {
    String within = Json.text(field, "/within");
    String path = Json.text(field, "/path");
    String before = Json.text(field, "/before");
    String after = Json.text(field, "/after");
    // An object that came or went as a whole would bury the other lines.
    if (path.isEmpty() && (before + after).startsWith("{")) {
      return within.isEmpty()
          ? List.of()
          : List.of(within + (before.isEmpty() ? ": added" : ": removed"));
    }
    String name = (within + " " + path.replace("~1", "/").replace("~0", "~")).strip();
    if (before.contains("\\n") && after.contains("\\n")) {
      return ofText(name, before, after);
    }
    return List.of(
        name
            + ": "
            + (before.isEmpty() ? "(none)" : before)
            + " -> "
            + (after.isEmpty() ? "(none)" : after));
  }

  /** For a value that holds a file: only the lines between the first difference and the last. */
  private static List<String> ofText(String name, String before, String after) {
    List<String> old = split(before);
    List<String> fresh = split(after);
    int most = Math.min(old.size(), fresh.size());
    int head = 0;
    while (head < most && old.get(head).equals(fresh.get(head))) {
      head++;
    }
    int tail = 0;
    while (head + tail < most
        && old.get(old.size() - 1 - tail).equals(fresh.get(fresh.size() - 1 - tail))) {
      tail++;
    }
    List<String> lines = new ArrayList<>(List.of(name + ":"));
    old.subList(head, old.size() - tail).forEach(line -> lines.add("  - " + line));
    fresh.subList(head, fresh.size() - tail).forEach(line -> lines.add("  + " + line));
    return lines;
  }

  /** A long value is cut, and then is no JSON, so this works on the escaped text. */
  private static List<String> split(String json) {
    String text = json.replaceFirst("^\"", "").replaceFirst("\"$", "");
    return ESCAPE
        .matcher(text)
        .replaceAll(
            escape ->
                escape.group(1).equals("n") ? "\n" : Matcher.quoteReplacement(escape.group(1)))
        .lines()
        .toList();
  }
}
