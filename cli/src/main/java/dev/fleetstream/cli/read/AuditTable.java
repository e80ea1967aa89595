package dev.fleetstream.cli.read;

import dev.fleetstream.schemas.json.Json;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.databind.JsonNode;

/** Audit records for people, in local time. The heading comes with the first of them. */
public final class AuditTable {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss").withZone(ZoneId.systemDefault());

  private final Table table =
      new Table("TIME", "CLUSTER", "PLUGIN", "ACTION", "OUTCOME", "OBJECT", "CHANGED BY", "REASON");
  private final boolean diffs;

  public AuditTable(boolean diffs) {
    this.diffs = diffs;
  }

  public String render(List<JsonNode> records) {
    for (JsonNode record : records) {
      table.add(
          details(record),
          TIME.format(Instant.parse(Json.text(record, "/time"))),
          cell(record, "cluster"),
          cell(record, "plugin"),
          cell(record, "action"),
          cell(record, "outcome"),
          object(record.path("object")),
          cell(record, "changedBy"),
          cell(record, "reason"));
    }
    return table.drain();
  }

  private List<String> details(JsonNode record) {
    List<String> lines = new ArrayList<>();
    if (record.hasNonNull("error")) {
      lines.add("error: " + Json.text(record, "/error"));
    }
    if (diffs) {
      for (JsonNode change : record.path("diff")) {
        String path = Json.text(change, "/path");
        // An object that came or went as a whole would bury the rows; the outcome says as much.
        if (!path.isEmpty()) {
          lines.add(
              path + ": " + value(change.path("before")) + " -> " + value(change.path("after")));
        }
      }
    }
    return lines;
  }

  private static String value(JsonNode value) {
    return value.isString() ? value.asString() : "(none)";
  }

  private static String cell(JsonNode record, String field) {
    String text = Json.text(record, "/" + field);
    return text.isEmpty() ? "-" : text;
  }

  private static String object(JsonNode object) {
    String namespace = Json.text(object, "/namespace");
    return object.isObject()
        ? cell(object, "kind")
            + " "
            + (namespace.isEmpty() ? "" : namespace + "/")
            + cell(object, "name")
        : "-";
  }
}
