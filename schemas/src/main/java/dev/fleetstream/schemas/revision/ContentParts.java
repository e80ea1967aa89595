package dev.fleetstream.schemas.revision;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Reads the chunk that a {@link ContentPart} names. */
public final class ContentParts {
  private ContentParts() {}

  public static List<JsonNode> objects(ContentPart part, String chunk) {
    JsonNode all = Json.parse(chunk);
    return IntStream.range(0, all.size())
        .filter(index -> !part.getSkipped().contains(index))
        .mapToObj(all::get)
        .toList();
  }
}
