package dev.fleetstream.applier.requests;

import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.function.Predicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** The keys that several items of a manifest's list share, such as an env name or a port. */
public record DuplicateKeys(List<DuplicateKeys.Key> keys) {
  public static final DuplicateKeys NONE = new DuplicateKeys(List.of());

  public record Key(ServerFieldPath list, ObjectNode fields) {}

  public DuplicateKeys plus(Key key) {
    return new DuplicateKeys(Stream.concat(keys.stream(), Stream.of(key)).distinct().toList());
  }

  /** The manifest with only the first item of each key, which the server will apply. */
  public ObjectNode removedFrom(ObjectNode manifest) {
    ObjectNode fewer = manifest.deepCopy();
    for (Key key : keys) {
      for (JsonPointer list : key.list().in(fewer)) {
        List<Integer> places = places(fewer.at(list), key.fields());
        for (int i = places.size() - 1; i > 0; i--) {
          ((ArrayNode) fewer.at(list)).remove(places.get(i).intValue());
        }
      }
    }
    return fewer;
  }

  /** The answer to that apply, with all the manifest's items in their places. */
  ObjectNode restoredIn(JsonNode applied, ObjectNode manifest) {
    ObjectNode whole = (ObjectNode) applied.deepCopy();
    for (ServerFieldPath path : keys.stream().map(Key::list).distinct().toList()) {
      Predicate<JsonNode> shared =
          item ->
              keys.stream()
                  .anyMatch(
                      key ->
                          key.list().equals(path) && ServerFieldPath.hasKeys(item, key.fields()));
      JsonNode ours = manifest.at(path.in(manifest).get(0));
      for (JsonPointer place : path.in(whole)) {
        ArrayNode list = (ArrayNode) whole.at(place);
        list.removeIf(shared);
        IntStream.range(0, ours.size())
            .filter(i -> shared.test(ours.get(i)))
            .forEach(i -> list.insert(i, ours.get(i)));
      }
    }
    whole.at("/metadata/managedFields").forEach(entry -> holdWhole(entry.path("fieldsV1"), whole));
    return whole;
  }

  /**
   * The server tracks items that share a key as one atomic field, and gives it to whoever changes
   * any of them.
   */
  private static void holdWhole(JsonNode fields, JsonNode value) {
    for (String step : fields.propertyNames()) {
      if (step.startsWith("f:")) {
        holdWhole(fields.get(step), value.path(step.substring(2)));
      } else if (step.startsWith("k:")) {
        List<Integer> places = places(value, Json.parse(step.substring(2)));
        if (places.size() > 1) {
          ((ObjectNode) fields.get(step)).removeAll();
        } else {
          places.forEach(place -> holdWhole(fields.get(step), value.get(place)));
        }
      }
    }
  }

  private static List<Integer> places(JsonNode list, JsonNode keys) {
    return IntStream.range(0, list.size())
        .filter(i -> ServerFieldPath.hasKeys(list.path(i), keys))
        .boxed()
        .toList();
  }
}
