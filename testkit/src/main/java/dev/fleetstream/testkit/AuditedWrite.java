package dev.fleetstream.testkit;

import java.time.Instant;
import tools.jackson.databind.JsonNode;

/**
 * A write request as the API server logged it, whether it succeeded or not. A server-side apply has
 * the verb "patch". A part that the request does not have, such as a subresource, is empty.
 */
public record AuditedWrite(
    String verb,
    String resource,
    String subresource,
    String namespace,
    String name,
    int code,
    boolean dryRun,
    Instant time) {

  public static AuditedWrite from(JsonNode event) {
    JsonNode object = event.path("objectRef");
    return new AuditedWrite(
        event.path("verb").asString(),
        object.path("resource").asString(""),
        object.path("subresource").asString(""),
        object.path("namespace").asString(""),
        object.path("name").asString(""),
        event.at("/responseStatus/code").asInt(0),
        event.path("requestURI").asString().matches(".*[?&]dryRun=All(&.*)?"),
        Instant.parse(event.path("requestReceivedTimestamp").asString()));
  }
}
