package dev.fleetstream.cli;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.toMap;

import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.IHelpSectionRenderer;

/** The examples at the end of each command's help. */
final class Examples {
  private Examples() {}

  /** By command, such as "fleetstream cluster add". In the file, a paragraph starts with that. */
  static Map<String, List<String>> all() {
    try (InputStream text = requireNonNull(Examples.class.getResourceAsStream("examples.txt"))) {
      return Stream.of(new String(text.readAllBytes(), UTF_8).split("\n\n", -1))
          .map(paragraph -> paragraph.lines().toList())
          .collect(toMap(lines -> lines.get(0), lines -> lines.subList(1, lines.size())));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** They are not wrapped, so that they can be copied. */
  static void addTo(CommandLine program) {
    Map<String, IHelpSectionRenderer> sections = new HashMap<>(program.getHelpSectionMap());
    sections.put(
        "examples",
        help ->
            "\nExamples:\n"
                + String.join("\n", requireNonNull(all().get(help.commandSpec().qualifiedName())))
                + "\n");
    program
        .setHelpSectionMap(sections)
        .setHelpSectionKeys(
            Stream.concat(program.getHelpSectionKeys().stream(), Stream.of("examples")).toList());
  }
}
