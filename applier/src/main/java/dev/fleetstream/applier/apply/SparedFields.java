package dev.fleetstream.applier.apply;

import dev.fleetstream.avro.Command;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.kube.fields.FieldPatterns.Match;
import dev.fleetstream.kube.fields.FieldSets;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The fields that a command leaves to others. No {@link OwnershipTakeover} or repair may remove
 * them.
 */
public record SparedFields(FieldPatterns patterns, ObjectNode manifest) {
  public SparedFields(Command command, ObjectNode manifest) {
    this(new FieldPatterns(command.getSpared()), manifest);
  }

  /** The part of a manager's field set that holds them. */
  ObjectNode heldIn(JsonNode fields, JsonNode object, List<JsonNode> others) {
    ObjectNode held = Json.object();
    for (JsonPointer field : in(object)) {
      held = FieldSets.union(held, FieldSets.holding(fields, object, field, others));
    }
    return held;
  }

  /** Whether others' values are all still there, though their list items may have moved. */
  public boolean survive(JsonNode before, JsonNode after) {
    return leaves(after)
        .map(field -> keyAndValue(after, field))
        .toList()
        .containsAll(
            leaves(before)
                .filter(
                    field ->
                        !FieldHolders.of(before, field).stream()
                            .allMatch(FieldHolders.Holder::isFleetstream))
                .map(field -> keyAndValue(before, field))
                .toList());
  }

  public List<JsonPointer> in(JsonNode object) {
    return patterns.find(object, manifest, Match.ROOT).stream().map(Match::inObject).toList();
  }

  private Stream<JsonPointer> leaves(JsonNode object) {
    return in(object).stream().flatMap(field -> leaves(object.at(field), field));
  }

  private static Stream<JsonPointer> leaves(JsonNode value, JsonPointer path) {
    if (value.isArray()) {
      return IntStream.range(0, value.size())
          .boxed()
          .flatMap(i -> leaves(value.get(i), path.appendIndex(i)));
    }
    return value.isObject()
        ? value.propertyNames().stream()
            .flatMap(key -> leaves(value.get(key), path.appendProperty(key)))
        : Stream.of(path);
  }

  private static Map.Entry<String, JsonNode> keyAndValue(JsonNode object, JsonPointer field) {
    return Map.entry(field.last().getMatchingProperty(), object.at(field));
  }
}
