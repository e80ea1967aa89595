package dev.fleetstream.decide.cel;

import java.util.Collection;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The steps that a CEL function may take beyond reading each of its operands once. */
final class CallCost {
  static final int CHARACTERS_PER_STEP = 8;

  private static final Pattern REPETITION = Pattern.compile("(\\))?\\{(?:\\d{1,4},)?(\\d{1,4}),?}");
  private static final int STEPS_TO_COMPILE = 8;

  private final List<Object> operands;
  private final long[] weights;

  /** The target of a call is its first operand. A weight is the steps to read an operand. */
  CallCost(List<Object> operands, long[] weights) {
    this.operands = operands;
    this.weights = weights;
  }

  /** Floating point, because the conversion to long saturates where a product would overflow. */
  long of(String function) {
    double steps =
        switch (function) {
          case "lists.range" -> operands.get(0) instanceof Long count ? Math.max(0, count) : 0;
          case "distinct" -> size(0) * weights[0] / 2;
          case "sort", "sortBy", "@sortByAssociatedKeys" -> weights[0] * Math.log1p(size(0));
          case "sets.contains", "sets.equivalent", "sets.intersects" ->
              Math.min(size(0) * weights[1], size(1) * weights[0]);
          case "join" -> operands.size() > 1 ? size(0) * weights[1] : 0;
          case "contains", "indexOf", "lastIndexOf" -> search();
          case "split" -> search() + 4 * occurrences();
          case "replace" -> search() + occurrences() * weights[2];
          case "matches", "regex.extract" -> match();
          case "regex.extractAll" -> match() + 4.0 * text(0).length();
          case "regex.replace" -> match() + (text(0).length() + 1.0) * weights[2];
          default -> 0;
        };
    return (long) steps;
  }

  private double search() {
    return (double) weights[0] * weights[1];
  }

  /** At most, of the second operand in the first. Looking for a short prefix keeps this linear. */
  private double occurrences() {
    String text = text(0);
    String sought = text(1).substring(0, Math.min(text(1).length(), CHARACTERS_PER_STEP));
    if (sought.isEmpty()) {
      return text.length() + 1;
    }
    int count = 0;
    for (int at = text.indexOf(sought); at >= 0; at = text.indexOf(sought, at + 1)) {
      count++;
    }
    return count;
  }

  /** RE2 expands counted repetitions, and may run all of its program on each character. */
  private double match() {
    double program = text(1).length();
    double copies = 1;
    for (Matcher repetition = REPETITION.matcher(text(1)); repetition.find(); ) {
      int count = Math.max(1, Integer.parseInt(repetition.group(2)));
      if (repetition.group(1) == null) {
        program += count;
      } else {
        copies *= count;
      }
    }
    return program * copies * (weights[0] + STEPS_TO_COMPILE);
  }

  private double size(int operand) {
    return operands.get(operand) instanceof Collection<?> items ? items.size() : 0;
  }

  private String text(int operand) {
    return operands.get(operand) instanceof String text ? text : "";
  }
}
