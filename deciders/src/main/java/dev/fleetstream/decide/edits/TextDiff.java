package dev.fleetstream.decide.edits;

import dev.fleetstream.kube.diff.LineDiff;
import java.util.ArrayList;
import java.util.List;

/**
 * Finds the stretches in which two texts differ, so that the text between them stays its owner's.
 */
final class TextDiff {
  static final int CONTEXT_LENGTH = 60;

  private final FieldPath at;
  private final String original;
  private final List<Edit> edits = new ArrayList<>();
  private final StringBuilder done = new StringBuilder();
  private final StringBuilder removed = new StringBuilder();
  private final StringBuilder added = new StringBuilder();

  private TextDiff(FieldPath at, String original) {
    this.at = at;
    this.original = original;
  }

  /** Empty if the texts have nothing in common. */
  static List<Edit> between(FieldPath at, String before, String after) {
    if (before.isEmpty()) {
      return List.of();
    }
    if (after.startsWith(before) || after.endsWith(before)) {
      boolean appended = after.startsWith(before);
      String more =
          appended
              ? after.substring(before.length())
              : after.substring(0, after.length() - before.length());
      return List.of(
          new TextEdit(at, "", more, appended ? null : "", TextEdit.starts(before, more).size()));
    }
    return new TextDiff(at, before).byLines(lines(before), lines(after));
  }

  private List<Edit> byLines(List<String> old, List<String> now) {
    LineDiff diff = LineDiff.between(old, now);
    if (diff.removed().cardinality() == old.size()) {
      return List.of();
    }
    int i = 0;
    int j = 0;
    while (i < old.size() || j < now.size()) {
      if (diff.removed().get(i)) {
        removed.append(old.get(i++));
      } else if (diff.added().get(j)) {
        added.append(now.get(j++));
      } else {
        endStretch();
        done.append(old.get(i++));
        j++;
      }
    }
    endStretch();
    return edits;
  }

  private void endStretch() {
    if (!removed.isEmpty() || !added.isEmpty()) {
      int from = Math.max(0, done.length() - CONTEXT_LENGTH);
      String lead =
          done.substring(from > 0 && Character.isLowSurrogate(done.charAt(from)) ? from - 1 : from);
      edits.add(
          new TextEdit(
              at,
              removed.toString(),
              added.toString(),
              lead,
              TextEdit.starts(original, added.toString()).size()));
      done.append(added);
      removed.setLength(0);
      added.setLength(0);
    }
  }

  private static List<String> lines(String text) {
    return List.of(text.split("(?<=\n)"));
  }
}
