package dev.fleetstream.kube.manifest;

import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import tools.jackson.core.JsonParser;
import tools.jackson.core.JsonToken;
import tools.jackson.core.StreamReadConstraints;
import tools.jackson.core.json.JsonFactory;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.BooleanNode;
import tools.jackson.databind.node.NullNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/** Reads JSON values that follow one another, typing numbers as the YAML reader does. */
final class JsonDocuments {
  /** Leaves it to the budget to refuse a long string, with the limit in the message. */
  private static final JsonMapper MAPPER =
      new JsonMapper(
          JsonFactory.builder()
              .streamReadConstraints(
                  StreamReadConstraints.builder().maxStringLength(Limits.PLUGIN_BYTES).build())
              .build());

  private final InputErrors errors;
  private final ParseBudget budget;
  private final JsonParser parser;

  private JsonDocuments(InputErrors errors, ParseBudget budget, JsonParser parser) {
    this.errors = errors;
    this.budget = budget;
    this.parser = parser;
  }

  static List<Document> read(InputErrors errors, ParseBudget budget, String text) {
    List<Document> documents = new ArrayList<>();
    try (JsonParser parser = MAPPER.createParser(text)) {
      JsonDocuments reader = new JsonDocuments(errors, budget, parser);
      while (parser.nextToken() != null) {
        Document document = new Document(reader.line(), reader.node(0, false));
        budget.endDocument(document);
        documents.add(document);
      }
    }
    return documents;
  }

  private JsonNode node(int depth, boolean holdsObjects) {
    boolean container = parser.currentToken().isStructStart();
    budget.charge(line(), parser.getStringLength() + 1L, 1, container ? depth + 1 : depth);
    return switch (parser.currentToken()) {
      case START_OBJECT -> object(depth + 1);
      case START_ARRAY -> array(depth + 1, holdsObjects);
      case VALUE_NUMBER_INT, VALUE_NUMBER_FLOAT -> number();
      case VALUE_TRUE, VALUE_FALSE -> BooleanNode.valueOf(parser.getBooleanValue());
      case VALUE_NULL -> NullNode.getInstance();
      default -> StringNode.valueOf(parser.getString());
    };
  }

  private JsonNode number() {
    JsonNode number = Scalars.resolve(parser.getString());
    if (!number.isNumber()) {
      throw errors.fault(line(), "a number is too large. Quote it");
    }
    return number;
  }

  private ObjectNode object(int depth) {
    ObjectNode object = Json.object();
    for (String name = parser.nextName(); name != null; name = parser.nextName()) {
      budget.charge(line(), name.length() + 1L, 1, depth);
      parser.nextToken();
      object.set(name, node(depth, name.equals("items")));
    }
    return object;
  }

  private ArrayNode array(int depth, boolean holdsObjects) {
    ArrayNode array = Json.array();
    while (parser.nextToken() != JsonToken.END_ARRAY) {
      array.add(node(depth, false));
      if (holdsObjects) {
        budget.endItem();
      }
    }
    return array;
  }

  private int line() {
    return parser.currentTokenLocation().getLineNr();
  }
}
