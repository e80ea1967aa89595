package dev.fleetstream.acceptance.benchmark;

import java.util.Collections;
import java.util.Map;

/** Groups of bars, each group to a scale of its own. */
final class BarChart {
  private static final int LONGEST = 460;

  private final StringBuilder shapes = new StringBuilder();
  private int top = 4;

  void add(String title, Map<String, Double> values) {
    shapes.append(
        "<text x=\"16\" y=\"%d\" font-weight=\"600\">%s</text>\n".formatted(top + 24, title));
    top += 34;
    double greatest = Collections.max(values.values());
    values.forEach(
        (who, value) -> {
          long width = Math.max(1, Math.round(LONGEST * value / greatest));
          shapes.append(
              """
          <text x="120" y="%1$d" text-anchor="end">%2$s</text><rect x="130" y="%3$d" width="%4$d" height="16" rx="2" fill="%5$s"/><text x="%6$d" y="%1$d">%7$s</text>
          """
                  .formatted(
                      top + 13,
                      who,
                      top,
                      width,
                      who.equals(PeersBenchmark.OURS) ? "#2456c8" : "#aab3c0",
                      138 + width,
                      Figures.spell(value)));
          top += 22;
        });
  }

  String svg() {
    return """
        <svg xmlns="http://www.w3.org/2000/svg" width="660" height="%d" font-family="system-ui, sans-serif" font-size="13" fill="#1b2029">
        <rect width="100%%" height="100%%" rx="8" fill="#fff"/>
        %s</svg>
        """
        .formatted(top + 12, shapes);
  }
}
