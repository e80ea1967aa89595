package dev.fleetstream.kube.manifest;

import java.util.Arrays;
import org.yaml.snakeyaml.error.Mark;
import org.yaml.snakeyaml.reader.StreamReader;
import org.yaml.snakeyaml.scanner.Constant;

/**
 * Makes SnakeYAML's scanner accept what kubectl's does, such as a tab after a colon. SnakeYAML's
 * own reader refuses that, and takes time that grows with the square of a value's length.
 */
final class YamlText extends StreamReader {
  private static final int[] NO_SNIPPET = {};

  private final String text;

  /** The scanner finds its way by peeking at this, and takes values from the text. */
  private final char[] outline;

  private int index;
  private int documentStart;
  private int line;
  private int column;

  YamlText(InputErrors errors, String input) {
    super("");
    // kubectl reads by lines and ends each, which shows in a block scalar at the end of a file.
    String lines = input.endsWith("\n") ? input : input + "\n";
    text = lines.indexOf('\r') < 0 ? lines : lines.replace("\r\n", "\n");
    outline = text.toCharArray();
    int lineStart = 0;
    int lineNumber = 1;
    boolean indentation = true;
    for (int i = 0; i < outline.length; i++) {
      char c = outline[i];
      if (c == '\n') {
        lineStart = i + 1;
        lineNumber++;
        indentation = true;
      } else if (c == '\t') {
        // YAML forbids tabs only as indentation, but SnakeYAML refuses one before any token.
        outline[i] = indentation || outline[i - 1] == '\\' ? c : ' ';
      } else if (c == '#' && i == lineStart + 3 && text.startsWith("---", lineStart)) {
        // kubectl needs no space between a separator and its comment.
        Arrays.fill(outline, i, text.indexOf('\n', i), ' ');
      } else if (c != ' ') {
        indentation = c == '\r';
        if (!isPrintable(c) && !Character.isSurrogate(c)) {
          throw errors.fault(lineNumber, "invalid YAML: control characters are not allowed");
        }
      }
    }
  }

  @Override
  public int peek() {
    return peek(0);
  }

  @Override
  public int peek(int ahead) {
    return index + ahead < outline.length ? outline[index + ahead] : 0;
  }

  @Override
  public String prefix(int length) {
    return text.substring(index, Math.min(index + length, text.length()));
  }

  /** The scanner calls this only within a line. */
  @Override
  public String prefixForward(int length) {
    String prefix = prefix(length);
    index += prefix.length();
    column += prefix.length();
    return prefix;
  }

  @Override
  public void forward(int length) {
    for (int end = Math.min(index + length, outline.length); index < end; ) {
      char passed = outline[index++];
      if (Constant.LINEBR.has(passed) || (passed == '\r' && peek() != '\n')) {
        line++;
        column = 0;
      } else {
        column++;
      }
    }
  }

  @Override
  public Mark getMark() {
    return new Mark("", index, line, column, NO_SNIPPET, 0);
  }

  @Override
  public int getIndex() {
    return index;
  }

  @Override
  public int getLine() {
    return line;
  }

  @Override
  public int getColumn() {
    return column;
  }

  @Override
  public int getDocumentIndex() {
    return index - documentStart;
  }

  @Override
  public void resetDocumentIndex() {
    documentStart = index;
  }
}
