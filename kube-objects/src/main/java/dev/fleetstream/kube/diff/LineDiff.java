package dev.fleetstream.kube.diff;

import com.github.difflib.algorithm.Change;
import com.github.difflib.algorithm.DiffAlgorithmListener;
import com.github.difflib.algorithm.myers.MyersDiff;
import java.util.BitSet;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/**
 * The lines that only one of two texts has, by their indexes. The others are common to both, in the
 * same order. Decisions depend on which of several shortest diffs is found, so the library's
 * version is pinned.
 */
public record LineDiff(BitSet removed, BitSet added) {
  /** Myers' algorithm takes up to lines times edits steps. */
  private static final int MAX_STEPS = 4_000_000;

  /**
   * A shortest diff. If that is too costly to find, all lines from the first difference to the last
   * count as changed.
   */
  public static LineDiff between(List<String> before, List<String> after) {
    int shorter = Math.min(before.size(), after.size());
    int head = 0;
    while (head < shorter && before.get(head).equals(after.get(head))) {
      head++;
    }
    int beforeEnd = before.size();
    int afterEnd = after.size();
    while (Math.min(beforeEnd, afterEnd) > head
        && before.get(beforeEnd - 1).equals(after.get(afterEnd - 1))) {
      beforeEnd--;
      afterEnd--;
    }
    LineDiff diff = new LineDiff(new BitSet(), new BitSet());
    diff.removed.set(head, beforeEnd);
    diff.added.set(head, afterEnd);

    // A line that the other text lacks cannot be common. Leaving those out makes most edits cheap.
    List<Integer> old = indexesAlsoIn(after.subList(head, afterEnd), before, head, beforeEnd);
    List<Integer> fresh = indexesAlsoIn(before.subList(head, beforeEnd), after, head, afterEnd);
    List<Change> changes;
    try {
      changes =
          new MyersDiff<String>()
              .computeDiff(
                  old.stream().map(before::get).toList(),
                  fresh.stream().map(after::get).toList(),
                  new StepLimit());
    } catch (TooCostly e) {
      return diff;
    }
    old.forEach(diff.removed::clear);
    fresh.forEach(diff.added::clear);
    for (Change change : changes) {
      old.subList(change.startOriginal, change.endOriginal).forEach(diff.removed::set);
      fresh.subList(change.startRevised, change.endRevised).forEach(diff.added::set);
    }
    return diff;
  }

  private static List<Integer> indexesAlsoIn(
      List<String> other, List<String> lines, int from, int to) {
    Set<String> known = new HashSet<>(other);
    return IntStream.range(from, to).filter(i -> known.contains(lines.get(i))).boxed().toList();
  }

  private static final class StepLimit implements DiffAlgorithmListener {
    @Override
    public void diffStep(int edits, int lines) {
      if ((long) edits * lines > MAX_STEPS) {
        throw new TooCostly();
      }
    }

    @Override
    public void diffStart() {}

    @Override
    public void diffEnd() {}
  }

  private static final class TooCostly extends RuntimeException {
    private static final long serialVersionUID = 1L;
  }
}
