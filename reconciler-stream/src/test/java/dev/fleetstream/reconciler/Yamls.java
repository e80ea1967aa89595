package dev.fleetstream.reconciler;

import dev.fleetstream.schemas.json.Json;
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
}
