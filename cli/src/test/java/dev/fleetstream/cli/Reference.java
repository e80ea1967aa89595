package dev.fleetstream.cli;

import static java.util.Comparator.comparing;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.cli.shell.Terminal;
import dev.fleetstream.kube.definitions.Definitions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.Map;
import java.util.stream.Stream;
import picocli.CommandLine;
import picocli.CommandLine.Model.ArgSpec;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Model.OptionSpec;
import tools.jackson.databind.JsonNode;

/** The reference pages, made from the commands and the CRDs. */
final class Reference {
  private static final String MADE = "<!-- Generated. CONTRIBUTING.md says how. -->\n";

  private Reference() {}

  static String commands() {
    CommandLine program = Commands.tree(Terminal.ofProcess());
    return MADE
        + "# Commands\n\n"
        + String.join(" ", program.getCommandSpec().usageMessage().footer()).strip()
        + "\n"
        + program.getSubcommands().values().stream().map(Reference::command).collect(joining());
  }

  static String fields() {
    return MADE
        + "# Fields\n\nBoth resources are cluster-scoped, in `%s`. `kubectl explain` tells the same.\n"
            .formatted(FleetKind.API_VERSION)
        + Stream.of(FleetKind.values()).map(Reference::resource).collect(joining());
  }

  private static String command(CommandLine command) {
    CommandSpec spec = command.getCommandSpec();
    String rows =
        Stream.concat(
                spec.positionalParameters().stream().map(it -> row(it.paramLabel(), it)),
                spec.options().stream()
                    .filter(it -> !it.usageHelp() && !it.hidden())
                    .sorted(comparing(OptionSpec::longestName))
                    .map(
                        it ->
                            row(
                                String.join(", ", it.names())
                                    + (it.typeInfo().isBoolean() ? "" : " " + it.paramLabel()),
                                it)))
            .collect(joining());
    return "\n## "
        + spec.qualifiedName().replaceFirst("fleetstream ", "")
        + "\n\n"
        + (String.join(" ", spec.usageMessage().description())
                + " "
                + String.join(" ", spec.usageMessage().footer()).strip())
            .strip()
        + "\n"
        + (rows.isEmpty() ? "" : "\n| Argument | Meaning |\n|---|---|\n" + rows)
        + command.getSubcommands().values().stream().map(Reference::command).collect(joining());
  }

  private static String row(String name, ArgSpec argument) {
    return row(
        name, (argument.required() ? "Required. " : "") + String.join(" ", argument.description()));
  }

  private static String row(String name, String... cells) {
    return Stream.concat(Stream.of("`" + name + "`"), Stream.of(cells))
        .map(cell -> cell.replace("|", "\\|"))
        .collect(joining(" | ", "| ", " |\n"));
  }

  private static String resource(FleetKind kind) {
    JsonNode schema = Definitions.of(kind).at("/spec/versions/0/schema/openAPIV3Schema");
    return "\n## %s\n\n%s\n\n| Field | Type | Meaning |\n|---|---|---|\n%s"
        .formatted(kind.kind(), Json.text(schema, "/description"), properties("", schema));
  }

  private static String properties(String prefix, JsonNode parent) {
    StringBuilder rows = new StringBuilder();
    for (Map.Entry<String, JsonNode> field : parent.path("properties").properties()) {
      JsonNode schema = field.getValue();
      String path = prefix + field.getKey() + (schema.has("items") ? "[]" : "");
      JsonNode value = schema.has("items") ? schema.get("items") : schema;
      boolean required =
          parent
              .path("required")
              .valueStream()
              .anyMatch(it -> it.asString().equals(field.getKey()));
      if (schema.has("description") || !value.has("properties")) {
        rows.append(
            row(
                path,
                type(value),
                (required ? "Required. " : "") + Json.text(schema, "/description")));
      }
      if (!isSelector(value)) {
        rows.append(properties(path + ".", value));
      }
    }
    return rows.toString();
  }

  private static String type(JsonNode schema) {
    if (schema.has("enum")) {
      return schema.get("enum").valueStream().map(JsonNode::asString).collect(joining(", "));
    }
    return isSelector(schema)
        ? "label selector"
        : schema.has("additionalProperties") ? "map" : schema.path("type").asString("any");
  }

  private static boolean isSelector(JsonNode schema) {
    return schema.path("properties").has("matchExpressions");
  }
}
