package dev.fleetstream.reconciler.edits;

import static java.util.Objects.requireNonNull;

import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * A stretch of someone else's text that was inserted or replaced.
 *
 * @param lead the text just before it; empty at the start, and null for an addition at the end
 * @param alike how often the owner's text had the new stretch already
 */
record TextEdit(Place at, String before, String after, @Nullable String lead, int alike)
    implements Edit {
  private record Span(int start, int end) {}

  @Override
  public Optional<Edit> undo(ObjectNode object, Predicate<Place> ours) {
    String text = at.find(object).asString("");
    return locate(text)
        .or(() -> locateRoughly(text))
        .map(
            span -> {
              at.put(object, splice(text, span, before));
              String found = text.substring(span.start(), span.end());
              return found.equals(after) ? this : new TextEdit(at, before, found, lead, alike);
            });
  }

  @Override
  public void redo(ObjectNode object) {
    if (!at.find(object).isString()) {
      return;
    }
    String text = at.find(object).asString();
    int led = lead == null ? -1 : text.indexOf(lead + before);
    int start = led >= 0 ? led + requireNonNull(lead).length() : text.lastIndexOf(before);
    if (start >= 0) {
      at.put(object, splice(text, new Span(start, start + before.length()), after));
    }
  }

  @Override
  public boolean repeats(JsonNode original) {
    return before.isEmpty()
        && after.contains("\n")
        && !after.isBlank()
        && Collections.indexOfSubList(lines(at.find(original).asString("")), lines(after)) >= 0;
  }

  @Override
  public ObjectNode toJson() {
    ObjectNode json =
        Edit.json(
            "text",
            at,
            before.isEmpty() ? MissingNode.getInstance() : StringNode.valueOf(before),
            StringNode.valueOf(after));
    if (lead != null) {
      json.put("lead", lead);
    }
    return alike == 0 ? json : json.put("alike", alike);
  }

  static int occurrences(String text, String part) {
    return part.isEmpty() ? 0 : (text.length() - text.replace(part, "").length()) / part.length();
  }

  private Optional<Span> locate(String text) {
    int led = lead == null ? -1 : text.indexOf(lead + after);
    if (led >= 0
        && (!after.isEmpty() || !text.startsWith(before, led + requireNonNull(lead).length()))) {
      int start = led + requireNonNull(lead).length();
      return Optional.of(new Span(start, start + after.length()));
    }
    int last = text.lastIndexOf(after);
    return occurrences(text, after) > alike
        ? Optional.of(new Span(last, last + after.length()))
        : Optional.empty();
  }

  /**
   * An editor trims blank lines, and people edit within a block. Its first and last lines still
   * frame it.
   */
  private Optional<Span> locateRoughly(String text) {
    List<String> block = after.lines().filter(line -> !line.isBlank()).toList();
    if (block.isEmpty() || !after.contains("\n") || alike > 0 || !before.isEmpty()) {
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
