package dev.fleetstream.acceptance.benchmark;

import static java.util.stream.Collectors.joining;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;

/** Collects each measure's repeats, and keeps their medians in target/benchmark. */
final class Figures {
  static final int REPEATS = Integer.getInteger("benchmark.repeats", 3);

  private final Path folder = Path.of("target/benchmark");
  private final String name;
  private final Map<String, Map<String, List<Double>>> measures = new LinkedHashMap<>();

  Figures(String name) {
    this.name = name;
  }

  void add(String measure, String who, double value) {
    System.out.printf("%s, %s: %s%n", measure, who, spell(value));
    measures
        .computeIfAbsent(measure, first -> new LinkedHashMap<>())
        .computeIfAbsent(who, first -> new ArrayList<>())
        .add(value);
  }

  void write(String... charted) throws IOException {
    StringBuilder table =
        new StringBuilder("| Measure | Of | Median | Repeats |\n|---|---|---|---|\n");
    measures.forEach(
        (measure, all) ->
            all.forEach(
                (who, values) ->
                    table.append(
                        "| %s | %s | %s | %s |\n"
                            .formatted(
                                measure,
                                who,
                                spell(percentile(values, 50)),
                                values.stream().map(Figures::spell).collect(joining(" / "))))));
    Files.writeString(Files.createDirectories(folder).resolve(name + ".md"), table);
    System.out.print(table);
    BarChart chart = new BarChart();
    for (String measure : Stream.of(charted).filter(measures::containsKey).toList()) {
      Map<String, Double> medians = new LinkedHashMap<>();
      measures.get(measure).forEach((who, values) -> medians.put(who, percentile(values, 50)));
      chart.add(measure, medians);
    }
    if (charted.length > 0) {
      Files.writeString(folder.resolve(name + ".svg"), chart.svg());
    }
  }

  /** By nearest rank. */
  static double percentile(List<Double> values, int percent) {
    return values.stream().sorted().toList().get((values.size() * percent + 99) / 100 - 1);
  }

  static String spell(double value) {
    return String.format(
        Locale.ROOT, value >= 100 || value == Math.rint(value) ? "%,.0f" : "%.1f", value);
  }

  static double cpuSeconds(Process process) {
    return process.info().totalCpuDuration().orElseThrow().toMillis() / 1e3;
  }

  static double residentMegabytes(Process process) throws IOException {
    return Files.readAllLines(Path.of("/proc/" + process.pid() + "/status")).stream()
            .filter(line -> line.startsWith("VmRSS:"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
            .sum()
        * 1_024
        / 1e6;
  }
}
