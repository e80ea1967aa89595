package dev.fleetstream.decide.edits;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * A fragment of someone else's text that was inserted or replaced.
 *
 * @param context the text just before it; empty at the start, and null for an addition at the end
 * @param earlierOccurrences how often the owner's text had the new fragment already
 */
record TextEdit(
    FieldPath at, String before, String after, @Nullable String context, int earlierOccurrences)
    implements Edit {
  private record Span(int start, int end) {}

  @Override
  public Optional<Edit> undo(ObjectNode object, Predicate<FieldPath> ours) {
    String text = at.find(object).asString("");
    return locate(text)
        .or(() -> locateRoughly(text))
        .map(
            span -> {
              at.put(object, splice(text, span, before));
              String found = text.substring(span.start(), span.end());
              return found.equals(after)
                  ? this
                  : new TextEdit(at, before, found, context, earlierOccurrences);
            });
  }

  @Override
  public void redo(ObjectNode object) {
    if (!at.find(object).isString()) {
      return;
    }
    String text = at.find(object).asString();
    int led = context == null ? -1 : text.indexOf(context + before);
    int start = led >= 0 ? led + requireNonNull(context).length() : text.lastIndexOf(before);
    if (start >= 0) {
      at.put(object, splice(text, new Span(start, start + before.length()), after));
    }
  }

  @Override
  public boolean repeats(JsonNode original) {
    if (!before.isEmpty() || !after.contains("\n") || after.isBlank()) {
      return false;
    }
    String text = at.find(original).asString("");
    // Within a text the same lines elsewhere may mean something else.
    if (context == null || context.isEmpty()) {
      return Collections.indexOfSubList(lines(text), lines(after)) >= 0;
    }
    return text.contains(context + after)
        || (context.length() >= TextDiff.CONTEXT_LENGTH && after.endsWith(context))
        || context.endsWith(after);
  }

  @Override
  public ObjectNode toJson() {
    ObjectNode json =
        Edit.json(
            "text",
            at,
            before.isEmpty() ? MissingNode.getInstance() : StringNode.valueOf(before),
            StringNode.valueOf(after));
    if (context != null) {
      json.put("lead", context);
    }
    return earlierOccurrences == 0 ? json : json.put("alike", earlierOccurrences);
  }

  /**
   * The offsets at which a fragment occurs between word or line boundaries: " --v" is not in "
   * --verbose".
   */
  static List<Integer> starts(String text, String fragment) {
    List<Integer> starts = new ArrayList<>();
    boolean wholeLines = fragment.endsWith("\n") && !fragment.startsWith("\n");
    for (int i = fragment.isEmpty() ? -1 : text.indexOf(fragment);
        i >= 0;
        i = text.indexOf(fragment, i + 1)) {
      int end = i + fragment.length();
      boolean opens =
          i == 0
              || (wholeLines
                  ? text.charAt(i - 1) == '\n'
                  : isBoundary(text.charAt(i), text.charAt(i - 1)));
      if (opens && (end == text.length() || isBoundary(text.charAt(end - 1), text.charAt(end)))) {
        starts.add(i);
      }
    }
    return starts;
  }

  private static boolean isBoundary(char inside, char outside) {
    return !Character.isLetterOrDigit(inside)
        || Character.isWhitespace(outside)
        || ",;".indexOf(outside) >= 0;
  }

  private Optional<Span> locate(String text) {
    if (after.isEmpty()) {
      int gap =
          context == null || !text.contains(context)
              ? -1
              : text.indexOf(context) + context.length();
      return gap < 0 || text.startsWith(before, gap)
          ? Optional.empty()
          : Optional.of(new Span(gap, gap));
    }
    List<Integer> starts = starts(text, after);
    String preceding = requireNonNullElse(context, "");
    String lastLine = preceding.substring(preceding.lastIndexOf('\n', preceding.length() - 2) + 1);
    return Stream.of(preceding, lastLine)
        .filter(unused -> context != null)
        .flatMap(
            near ->
                starts.stream()
                    .filter(
                        start ->
                            near.isEmpty()
                                ? start == 0
                                : text.startsWith(near, start - near.length())))
        .findFirst()
        .or(() -> starts.stream().skip(earlierOccurrences).reduce((earlier, later) -> later))
        .map(start -> new Span(start, start + after.length()));
  }

  /**
   * Finds an inserted block by its first and last lines, as editors trim blank lines and people
   * edit within it.
   */
  private Optional<Span> locateRoughly(String text) {
    List<String> block = after.lines().filter(line -> !line.isBlank()).toList();
    if (block.isEmpty() || !after.contains("\n") || earlierOccurrences > 0 || !before.isEmpty()) {
      return Optional.empty();
    }
    String framed = "\n" + text + "\n";
    String first = "\n" + block.get(0) + "\n";
    String last = "\n" + block.get(block.size() - 1) + "\n";
    int start = framed.indexOf(first);
    int end = framed.indexOf(last, start);
    if (start < 0 || end < 0 || framed.lastIndexOf(first) != start) {
      return Optional.empty();
    }
    Span span = new Span(start, Math.min(text.length(), end + last.length() - 1));
    List<String> found = lines(text.substring(span.start(), span.end()));
    long familiar = found.stream().filter(lines(after)::contains).count();
    return 2 * familiar > found.size() ? Optional.of(span) : Optional.empty();
  }

  private static List<String> lines(String text) {
    return text.lines().map(String::strip).filter(line -> !line.isEmpty()).toList();
  }

  private static JsonNode splice(String text, Span span, String replacement) {
    return StringNode.valueOf(
        text.substring(0, span.start()) + replacement + text.substring(span.end()));
  }
}
