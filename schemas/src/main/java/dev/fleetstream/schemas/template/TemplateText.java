package dev.fleetstream.schemas.template;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.ArrayList;
import java.util.List;

/** Splits a string into literal text and the expressions that stand in dollar-and-double-braces. */
public final class TemplateText {
  private static final String OPEN = "${{";

  /** A piece of a template. */
  public sealed interface Segment {}

  /** Text that passes through as it is. */
  public record Literal(String text) implements Segment {}

  /** CEL, without its braces and the white space inside them. */
  public record Expression(String source) implements Segment {
    /** As it is written in a template. */
    public String asText() {
      return OPEN + " " + source + " }}";
    }
  }

  private TemplateText() {}

  public static boolean hasExpression(String text) {
    return text.contains(OPEN);
  }

  /**
   * The pieces in order; none for empty text.
   *
   * @throws FleetstreamException if an expression is not closed. The message does not quote the
   *     text, which may be a Secret's value.
   */
  public static List<Segment> split(String text) {
    List<Segment> segments = new ArrayList<>();
    int at = 0;
    for (int open = text.indexOf(OPEN); open >= 0; open = text.indexOf(OPEN, at)) {
      if (open > at) {
        segments.add(new Literal(text.substring(at, open)));
      }
      int close = closingBraces(text, open + OPEN.length());
      segments.add(new Expression(text.substring(open + OPEN.length(), close).strip()));
      at = close + 2;
    }
    if (at < text.length()) {
      segments.add(new Literal(text.substring(at)));
    }
    return segments;
  }

  /** Braces inside CEL's strings and map literals do not close the expression. */
  private static int closingBraces(String text, int from) {
    int depth = 0;
    char quote = 0;
    for (int i = from; i < text.length(); i++) {
      char c = text.charAt(i);
      if (quote != 0) {
        if (c == '\\') {
          i++;
        } else if (c == quote) {
          quote = 0;
        }
      } else if (c == '"' || c == '\'') {
        quote = c;
      } else if (c == '{') {
        depth++;
      } else if (depth == 0 && text.startsWith("}}", i)) {
        return i;
      } else if (c == '}' && depth > 0) {
        depth--;
      }
    }
    throw new FleetstreamException(
        "an expression that starts with ${{ has no closing }}; write ${{ '${{' }} for the literal text");
  }
}
