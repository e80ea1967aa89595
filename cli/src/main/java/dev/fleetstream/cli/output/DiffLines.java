package dev.fleetstream.cli.output;

import dev.fleetstream.kube.diff.LineDiff;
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

  /** For a value that holds a file: only the lines that differ. */
  private static List<String> ofText(String name, String before, String after) {
    List<String> old = split(before);
    List<String> fresh = split(after);
    LineDiff diff = LineDiff.between(old, fresh);
    List<String> lines = new ArrayList<>(List.of(name + ":"));
    int i = 0;
    int j = 0;
    while (i < old.size() || j < fresh.size()) {
      if (diff.removed().get(i)) {
        lines.add("  - " + old.get(i++));
      } else if (diff.added().get(j)) {
        lines.add("  + " + fresh.get(j++));
      } else {
        i++;
        j++;
      }
    }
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
