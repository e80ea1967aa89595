package dev.fleetstream.kube.diff;

import dev.fleetstream.schemas.json.Json;
import java.util.BitSet;
import java.util.List;
import java.util.stream.Stream;

/** Of two long texts, the lines that only one of them has, each after its number. */
record ChangedLines(List<String> removed, List<String> added) {
  private static final int LONGEST_LINE = 300;

  static ChangedLines between(String before, String after) {
    List<String> old = List.of(before.split("\n", -1));
    List<String> fresh = List.of(after.split("\n", -1));
    LineDiff diff = LineDiff.between(old, fresh);
    return new ChangedLines(numbered(old, diff.removed()), numbered(fresh, diff.added()));
  }

  /** A JSON string of about this length at most, which says how many lines it leaves out. */
  static String excerpt(List<String> lines, int length) {
    StringBuilder text = new StringBuilder("…\n");
    int shown = 0;
    while (shown < lines.size() && text.length() + lines.get(shown).length() < length) {
      text.append(lines.get(shown++)).append('\n');
    }
    if (shown < lines.size()) {
      text.append("and ").append(lines.size() - shown).append(" more lines\n");
    }
    return Json.write(Json.tree(text.append('…').toString()));
  }

  /** Such a line would not show where it differs. */
  boolean hasLongLine() {
    return Stream.concat(removed.stream(), added.stream())
        .anyMatch(line -> line.length() > LONGEST_LINE);
  }

  private static List<String> numbered(List<String> lines, BitSet indexes) {
    return indexes.stream().mapToObj(index -> (index + 1) + ": " + lines.get(index)).toList();
  }
}
