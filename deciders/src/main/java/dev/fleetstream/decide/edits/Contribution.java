package dev.fleetstream.decide.edits;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/** What one hook of one plugin changed in an object. */
public record Contribution(String plugin, String hook, Edits edits) {
  public static JsonNode toJson(List<Contribution> contributions) {
    ArrayNode json = Json.array();
    contributions.forEach(
        each ->
            json.addObject()
                .put("plugin", each.plugin)
                .put("hook", each.hook)
                .set("edits", each.edits.toJson()));
    return json;
  }

  public static List<Contribution> fromJson(JsonNode json) {
    return json.valueStream()
        .map(
            each ->
                new Contribution(
                    Json.text(each, "/plugin"),
                    Json.text(each, "/hook"),
                    Edits.fromJson(each.path("edits"))))
        .toList();
  }
}
