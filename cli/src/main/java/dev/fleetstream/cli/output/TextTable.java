package dev.fleetstream.cli.output;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Aligns columns. It can be printed in parts, and later parts keep the widths reached so far. */
public final class TextTable {
  private record Row(List<String> cells, List<String> details) {}

  private final int[] widths;
  private final List<Row> rows = new ArrayList<>();

  public TextTable(String... headings) {
    widths = new int[headings.length];
    add(List.of(), headings);
  }

  /** Adds a row, and lines that stand indented below it. */
  public void add(List<String> details, String... cells) {
    List<String> shown = Arrays.stream(cells).map(TextTable::oneLine).toList();
    for (int column = 0; column < widths.length; column++) {
      widths[column] = Math.max(widths[column], shown.get(column).length());
    }
    rows.add(new Row(shown, details));
  }

  /** The rows added since the last call. */
  public String drain() {
    StringBuilder text = new StringBuilder();
    for (Row row : rows) {
      StringBuilder line = new StringBuilder();
      for (int column = 0; column < widths.length; column++) {
        String cell = row.cells().get(column);
        line.append(cell).append(" ".repeat(widths[column] - cell.length() + 2));
      }
      text.append(line.toString().stripTrailing()).append('\n');
      row.details().forEach(detail -> text.append("    ").append(oneLine(detail)).append('\n'));
    }
    rows.clear();
    return text.toString();
  }

  /**
   * Messages come from clusters, and must not send control sequences to the terminal, or change the
   * direction of its text.
   */
  public static String oneLine(String text) {
    return text.replaceAll("[\\p{Cc}\\u202A-\\u202E\\u2066-\\u2069]+", " ");
  }
}
