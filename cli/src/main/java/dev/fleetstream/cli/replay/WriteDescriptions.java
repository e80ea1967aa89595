package dev.fleetstream.cli.replay;

import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.cli.output.Cells;
import dev.fleetstream.history.whatif.WriteDifference;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Writes and their diffs, as JSON and in words. */
final class WriteDescriptions {
  private WriteDescriptions() {}

  static ObjectNode of(WriteDifference write) {
    ObjectRef object = write.header().getObject();
    ObjectNode json =
        Json.object()
            .put("verb", write.verb())
            .put("plugin", write.header().getPlugin())
            .set("object", Json.parse(object.toString()))
            .put("reason", write.header().getReason())
            .set("diff", of(write.diff()));
    return write.hook() == null ? json : json.put("hook", write.hook());
  }

  static ArrayNode of(List<FieldChange> diff) {
    return Json.array().addAll(diff.stream().map(change -> Json.parse(change.toString())).toList());
  }

  static String sentence(JsonNode write) {

    return "%s %s (%s: %s)"
        .formatted(
            Json.text(write, "/verb"),
            Cells.object(write.path("object")),
            Json.text(write, "/plugin"),
            Json.text(write, "/reason"));
  }
}
