package dev.fleetstream.cli.output;

import dev.fleetstream.schemas.json.Json;
import java.time.Instant;
import java.time.ZoneId;
import java.time.format.DateTimeFormatter;
import tools.jackson.databind.JsonNode;

/** Formats the API's values for table cells. */
public final class Cells {
  private static final DateTimeFormatter TIME =
      DateTimeFormatter.ofPattern("uuuu-MM-dd HH:mm:ss").withZone(ZoneId.systemDefault());

  private Cells() {}

  /** In local time; empty for null. */
  public static String time(JsonNode time) {
    return time.isString() ? TIME.format(Instant.parse(time.asString())) : "";
  }

  public static String text(JsonNode record, String field) {
    String text = Json.text(record, "/" + field);
    return text.isEmpty() ? "-" : text;
  }

  public static String object(JsonNode object) {
    String namespace = Json.text(object, "/namespace");
    return object.isObject()
        ? text(object, "kind")
            + " "
            + (namespace.isEmpty() ? "" : namespace + "/")
            + text(object, "name")
        : "-";
  }

  public static String commit(String ids) {
    return ids.replaceAll("(\\w{12})\\w+", "$1");
  }
}
