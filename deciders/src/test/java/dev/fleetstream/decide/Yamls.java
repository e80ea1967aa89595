package dev.fleetstream.decide;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.schemas.json.Json;
import java.util.Arrays;
import org.yaml.snakeyaml.Yaml;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Lets tests write trees as YAML. */
public final class Yamls {
  private Yamls() {}

  public static JsonNode tree(String yaml) {
    Object document = new Yaml().load(yaml);
    return Json.parse(Json.write(Json.tree(document)));
  }

  public static ObjectNode object(String yaml) {
    return (ObjectNode) tree(yaml);
  }

  /** The field `resources` of a plugin, with a ConfigMap of each name whose key k has the value. */
  public static String configMaps(String value, String... names) {
    return Arrays.stream(names)
        .map(
            name ->
                "{apiVersion: v1, kind: ConfigMap, metadata: {name: '%s'}, data: {k: '%s'}}"
                    .formatted(name, value))
        .collect(joining(", ", "resources: [", "]\n"));
  }
}
