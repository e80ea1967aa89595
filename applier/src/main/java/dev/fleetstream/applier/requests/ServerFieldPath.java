package dev.fleetstream.applier.requests;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** A path as the server prints it, such as {@code .spec.containers[name="app"].env}. */
public record ServerFieldPath(String text) {
  private static final String VALUE = "\"(?:[^\"\\\\]|\\\\.)*+\"|[\\w.-]++";
  private static final Pattern KEY = Pattern.compile("(\\w++)=(" + VALUE + ")");
  private static final Pattern ITEM =
      Pattern.compile("\\[(?:(\\d{1,6})|(?:\\w++=(?:" + VALUE + "),?)++)]");

  /** Its places in an object. There are several if list items on the way share a key. */
  public List<JsonPointer> in(JsonNode object) {
    return follow(object, JsonPointer.empty(), text).toList();
  }

  /** The fields and values of a step such as {@code [port=80,protocol="TCP"]}. */
  public static ObjectNode keys(String step) {
    ObjectNode keys = Json.object();
    KEY.matcher(step).results().forEach(key -> keys.set(key.group(1), Json.parse(key.group(2))));
    return keys;
  }

  /** An item may leave out a key that has its default. */
  static boolean hasKeys(JsonNode item, JsonNode keys) {
    return keys.properties().stream()
        .allMatch(
            key ->
                item.hasNonNull(key.getKey())
                    ? item.get(key.getKey()).asString("").equals(key.getValue().asString(""))
                    : Set.of("TCP", "").contains(key.getValue().asString("")));
  }

  private static Stream<JsonPointer> follow(JsonNode value, JsonPointer place, String rest) {
    if (rest.isEmpty()) {
      return Stream.of(place);
    }
    Matcher item = ITEM.matcher(rest);
    if (value.isArray() && item.lookingAt()) {
      return IntStream.range(0, value.size())
          .filter(
              i ->
                  item.group(1) == null
                      ? hasKeys(value.get(i), keys(item.group()))
                      : i == Integer.parseInt(item.group(1)))
          .boxed()
          .flatMap(i -> follow(value.get(i), place.appendIndex(i), rest.substring(item.end())));
    }
    // A name may have dots of its own.
    return value.propertyNames().stream()
        .filter(name -> rest.startsWith("." + name))
        .flatMap(
            name ->
                follow(
                    value.get(name),
                    place.appendProperty(name),
                    rest.substring(name.length() + 1)));
  }
}
