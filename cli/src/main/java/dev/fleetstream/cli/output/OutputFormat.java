package dev.fleetstream.cli.output;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kube.manifest.ManifestWriter;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/** The values of {@code --output}, in lower case as users type them. */
public enum OutputFormat {
  table,
  json,
  yaml;

  public void print(Terminal terminal, String rendered) {
    if (this == table) {
      terminal.report(rendered);
    } else {
      terminal.result(rendered);
    }
  }

  public String render(JsonNode answer, Supplier<String> forPeople) {
    return switch (this) {
      case table -> forPeople.get();
      case json -> answer.toPrettyString();
      case yaml -> ManifestWriter.write(answer);
    };
  }

  /** For results that are printed in parts: JSON Lines, or a YAML document each. */
  public String renderEach(List<JsonNode> items, Supplier<String> forPeople) {
    return switch (this) {
      case table -> forPeople.get();
      case json -> items.stream().map(JsonNode::toString).collect(joining("\n"));
      case yaml -> "---\n" + ManifestWriter.write(items);
    };
  }
}
