package dev.fleetstream.cli.read;

import dev.fleetstream.schemas.manifest.ManifestWriter;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/** The values of {@code --output}, spelt as users type them. */
enum Format {
  table,
  json,
  yaml;

  String render(JsonNode answer, Supplier<String> forPeople) {
    return switch (this) {
      case table -> forPeople.get();
      case json -> answer.toPrettyString();
      case yaml -> ManifestWriter.write(answer);
    };
  }
}
