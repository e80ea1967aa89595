package dev.fleetstream.schemas.manifest;

import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Reads JSON values that follow one another, typing numbers as the YAML reader does. */
final class JsonDocuments {
  private final Origin origin;
  private final JsonParser parser;

  private JsonDocuments(Origin origin, JsonParser parser) {
    this.origin = origin;
    this.parser = parser;
  }

  static List<Document> read(Origin origin, String text) {
    List<Document> documents = new ArrayList<>();
    try (JsonParser parser = JsonMapper.shared().createParser(text)) {
      JsonDocuments reader = new JsonDocuments(origin, parser);
      while (parser.nextToken() != null) {
        documents.add(new Document(reader.line(), reader.node(0)));
      }
    }
    return documents;
  }

  private JsonNode node(int depth) {
    if (parser.currentToken().isStructStart() && depth >= Limits.NESTING) {
      throw origin.tooDeep(line());
    }
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(depth + 1);
      case START_ARRAY -> array(depth + 1);
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> Scalars.resolve(parser.getString());
      case VALUE_TRUE, VALUE_FALSE -> BooleanNode.valueOf(parser.getBooleanValue());
      case VALUE_NULL -> NullNode.getInstance();
      default -> StringNode.valueOf(parser.getString());
    };
  }

  private ObjectNode object(int depth) {
    ObjectNode object = Json.object();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      parser.nextToken();
      object.set(name, node(depth));
    }
    return object;
  }

  private ArrayNode array(int depth) {
    ArrayNode array = Json.array();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      array.add(node(depth));
    }
    return array;
  }

  private int line() {
    return parser.currentTokenLocation().getLineNr();
  }
}
