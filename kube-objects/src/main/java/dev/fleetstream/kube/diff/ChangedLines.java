package dev.fleetstream.kube.diff;

import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;

/**
 * Of two long texts, the lines that only one of them has, each after its number. It takes linear
 * time, so it may name more lines than the shortest diff would, but never fewer.
 */
record ChangedLines(List<String> removed, List<String> added) {
  private static final int LONGEST_LINE = 300;

  static ChangedLines between(String before, String after) {
    List<String> old = List.of(before.split("\n", -1));
    List<String> fresh = List.of(after.split("\n", -1));
    Map<String, Integer> lastInOld = lastPlaces(old);
    Map<String, Integer> lastInFresh = lastPlaces(fresh);
    ChangedLines changed = new ChangedLines(new ArrayList<>(), new ArrayList<>());
    int i = 0;
    int j = 0;
    while (i < old.size() || j < fresh.size()) {
      if (i < old.size() && j < fresh.size() && old.get(i).equals(fresh.get(j))) {
        i++;
        j++;
      } else if (i < old.size() && lastInFresh.getOrDefault(old.get(i), -1) < j) {
        changed.removed.add(numbered(old, i++));
      } else if (lastInOld.getOrDefault(fresh.get(j), -1) < i
          || fresh.size() - j > old.size() - i) {
        changed.added.add(numbered(fresh, j++));
      } else {
        changed.removed.add(numbered(old, i++));
      }
    }
    return changed;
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

  private static String numbered(List<String> lines, int index) {
    return (index + 1) + ": " + lines.get(index);
  }

  private static Map<String, Integer> lastPlaces(List<String> lines) {
    Map<String, Integer> places = new HashMap<>();
    for (int i = 0; i < lines.size(); i++) {
      places.put(lines.get(i), i);
    }
    return places;
  }
}
