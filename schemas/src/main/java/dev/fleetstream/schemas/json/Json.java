package dev.fleetstream.schemas.json;

import com.fasterxml.jackson.annotation.JsonInclude.Include;
import java.util.SortedMap;
import java.util.TreeMap;
import tools.jackson.databind.DeserializationFeature;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.cfg.JsonNodeFeature;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The one way in which Fleetstream reads and writes JSON, so that equal content hashes equally. */
public final class Json {
  private static final JsonMapper MAPPER =
      JsonMapper.builder()
          .enable(JsonNodeFeature.WRITE_PROPERTIES_SORTED)
          .disable(DeserializationFeature.FAIL_ON_NULL_FOR_PRIMITIVES)
          .changeDefaultPropertyInclusion(given -> given.withValueInclusion(Include.NON_NULL))
          .build();

  private Json() {}

  public static JsonNode parse(String text) {
    return MAPPER.readTree(text);
  }

  public static ObjectNode parseObject(String text) {
    return MAPPER.readValue(text, ObjectNode.class);
  }

  /** Canonical text: no white space, keys sorted. */
  public static String write(JsonNode tree) {
    return MAPPER.writeValueAsString(tree);
  }

  /** In the order of the value's own fields, which is not canonical. */
  public static String writeValue(Object value) {
    return MAPPER.writeValueAsString(value);
  }

  public static <T> T read(String text, Class<T> type) {
    return MAPPER.readValue(text, type);
  }

  public static ObjectNode object() {
    return MAPPER.createObjectNode();
  }

  public static ArrayNode array() {
    return MAPPER.createArrayNode();
  }

  /** Turns records, maps, lists and scalars into a tree, leaving out null components. */
  public static JsonNode tree(Object value) {
    return MAPPER.valueToTree(value);
  }

  /** Binds a tree to a record, ignoring fields that a later release may have added. */
  public static <T> T bind(JsonNode tree, Class<T> type) {
    return MAPPER.treeToValue(tree, type);
  }

  /** The text at a JSON Pointer; empty if there is none. */
  public static String text(JsonNode tree, String pointer) {
    return tree.at(pointer).asString("");
  }

  /** The entries of a map of strings, such as labels, in order; empty if there is none. */
  public static SortedMap<String, String> strings(JsonNode map) {
    SortedMap<String, String> entries = new TreeMap<>();
    map.properties().forEach(entry -> entries.put(entry.getKey(), entry.getValue().asString("")));
    return entries;
  }
}
