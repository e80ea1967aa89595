package dev.fleetstream.history.names;

import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.stream.IntStream;

/** Finds the names that a misspelt one may stand for. */
final class SpellingSuggestions {
  /** How many letters may be wrong. */
  static final int MAX_DISTANCE = 2;

  private static final int SUGGESTIONS = 3;

  private SpellingSuggestions() {}

  /** The nearest first. */
  static List<String> near(String typed, Collection<String> names) {
    return names.stream()
        .distinct()
        .filter(
            name ->
                Math.abs(name.length() - typed.length()) <= MAX_DISTANCE
                    && distance(typed, name) <= MAX_DISTANCE)
        .sorted(
            Comparator.comparingInt((String name) -> distance(typed, name))
                .thenComparing(Comparator.naturalOrder()))
        .limit(SUGGESTIONS)
        .toList();
  }

  /** Levenshtein's. */
  private static int distance(String one, String other) {
    int[] above = IntStream.rangeClosed(0, other.length()).toArray();
    for (int i = 0; i < one.length(); i++) {
      int[] row = new int[above.length];
      row[0] = i + 1;
      for (int j = 0; j < other.length(); j++) {
        int replaced = above[j] + (one.charAt(i) == other.charAt(j) ? 0 : 1);
        row[j + 1] = Math.min(replaced, Math.min(row[j], above[j + 1]) + 1);
      }
      above = row;
    }
    return above[other.length()];
  }
}
