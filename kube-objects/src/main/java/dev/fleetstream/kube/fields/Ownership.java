package dev.fleetstream.kube.fields;

import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads an object's managedFields: what Fleetstream owns, and who else has written. */
public final class Ownership {
  private Ownership() {}

  /** Whether Fleetstream has applied this object. A copied label does not count. */
  public static boolean isOurs(JsonNode object) {
    return entries(object).anyMatch(Ownership::isOurApply);
  }

  /**
   * Whether an object has Fleetstream's label and not as a copy, and is not being deleted.
   * Controllers copy labels to what they derive, such as a Service's Endpoints.
   */
  public static boolean isMarked(String kind, JsonNode object) {
    JsonNode metadata = object.path("metadata");
    boolean derived = kind.equals("Endpoints") || !metadata.path("ownerReferences").isEmpty();
    return metadata.path("labels").path(WellKnownKeys.MANAGED).asString("").equals("true")
        && !metadata.hasNonNull("deletionTimestamp")
        && (!derived || isOurs(object));
  }

  /**
   * Hashes the fields that Fleetstream owns together with their values, less status. It changes
   * when another writer takes or removes one of them, and not when one adds fields of its own.
   * Compare only the fingerprints of objects that were masked in the same way.
   *
   * @return empty text if Fleetstream owns nothing
   */
  public static String fingerprint(JsonNode object) {
    Optional<JsonNode> ours = entries(object).filter(Ownership::isOurApply).findFirst();
    if (ours.isEmpty()) {
      return "";
    }
    List<JsonNode> others =
        entries(object).filter(e -> !isOurApply(e)).map(e -> e.path("fieldsV1")).toList();
    JsonNode owned = project(ours.get().path("fieldsV1"), object, others);
    if (owned instanceof ObjectNode fields) {
      fields.remove("f:status");
    }
    return Sha256.of(owned).substring(0, 32);
  }

  /**
   * Whether only the status and server metadata differ. Then both have the same {@link
   * #fingerprint}, which costs much more to compute.
   */
  public static boolean differOnlyInStatus(JsonNode before, JsonNode after) {
    JsonNode earlier = before.path("metadata").path("managedFields");
    JsonNode later = after.path("metadata").path("managedFields");
    if (earlier.size() != later.size()) {
      return false;
    }
    for (int i = 0; i < later.size(); i++) {
      for (String field : List.of("manager", "operation", "subresource", "fieldsV1")) {
        if (!earlier.path(i).path(field).equals(later.path(i).path(field))) {
          return false;
        }
      }
    }
    return ObjectDiff.content(before).equals(ObjectDiff.content(after));
  }

  /**
   * The other field manager that most likely made {@code after} out of {@code before}. A writer
   * that only removes fields leaves no entry, so there may be none.
   */
  public static Optional<String> changedBy(@Nullable JsonNode before, JsonNode after) {
    // An entry that merely lost fields to the writer keeps its time, and gains nothing.
    List<JsonNode> earlier = before == null ? List.of() : entries(before).toList();
    return entries(after)
        .filter(entry -> !WellKnownKeys.FIELD_MANAGER.equals(entry.path("manager").asString("")))
        .filter(entry -> !WellKnownKeys.RELEASED_MANAGER.equals(entry.path("manager").asString("")))
        .filter(entry -> earlier.stream().noneMatch(old -> isUnchangedOrShrunk(old, entry)))
        .max(
            Comparator.comparing((JsonNode entry) -> !isStatus(entry))
                .thenComparing(entry -> entry.path("time").asString("")))
        .map(entry -> entry.path("manager").asString(""));
  }

  private static boolean isUnchangedOrShrunk(JsonNode old, JsonNode entry) {
    return Stream.of("manager", "operation", "subresource", "time")
            .allMatch(field -> old.path(field).equals(entry.path(field)))
        && covers(old.path("fieldsV1"), entry.path("fieldsV1"));
  }

  private static boolean covers(JsonNode fields, JsonNode subset) {
    return subset.properties().stream()
        .allMatch(f -> fields.has(f.getKey()) && covers(fields.get(f.getKey()), f.getValue()));
  }

  private static Stream<JsonNode> entries(JsonNode object) {
    return object.at("/metadata/managedFields").valueStream();
  }

  private static boolean isStatus(JsonNode entry) {
    return entry.path("subresource").asString("").equals("status");
  }

  private static boolean isOurApply(JsonNode entry) {
    return entry.path("manager").asString("").equals(WellKnownKeys.FIELD_MANAGER)
        && entry.path("operation").asString("").equals("Apply")
        && entry.path("subresource").asString("").isEmpty();
  }

  private static JsonNode project(JsonNode fields, JsonNode value, List<JsonNode> others) {
    if (fields.isEmpty()) {
      return leaf(value, others);
    }
    ObjectNode owned = Json.object();
    for (Map.Entry<String, JsonNode> field : fields.properties()) {
      String step = field.getKey();
      if (!step.equals(".")) {
        List<JsonNode> theirs =
            others.isEmpty()
                ? others
                : others.stream().filter(o -> o.has(step)).map(o -> o.get(step)).toList();
        owned.set(step, project(field.getValue(), select(value, step), theirs));
      }
    }
    return owned;
  }

  /** An applied "{}" is a leaf just as an atomic map is, but others may add keys to it. */
  private static JsonNode leaf(JsonNode value, List<JsonNode> others) {
    if (!value.isObject()) {
      return value.isMissingNode() ? Json.object() : value;
    }
    ObjectNode ours = Json.object();
    for (Map.Entry<String, JsonNode> field : value.properties()) {
      if (others.stream().noneMatch(other -> other.has("f:" + field.getKey()))) {
        ours.set(field.getKey(), field.getValue());
      }
    }
    return ours;
  }

  /** Follows one FieldsV1 step: a field, a list item by its keys, by its value, or by index. */
  static JsonNode select(JsonNode value, String step) {
    String argument = step.substring(2);
    return switch (step.charAt(0)) {
      case 'f' -> value.path(argument);
      case 'i' -> value.path(Integer.parseInt(argument));
      case 'k' -> itemWithKeys(value, Json.parse(argument));
      default -> Json.parse(argument);
    };
  }

  /** A key that has a default, such as a port's protocol, may be absent from the item. */
  private static JsonNode itemWithKeys(JsonNode list, JsonNode keys) {
    return list.valueStream()
        .filter(
            item ->
                keys.properties().stream()
                    .allMatch(
                        k -> !item.has(k.getKey()) || item.get(k.getKey()).equals(k.getValue())))
        .findFirst()
        .orElse(MissingNode.getInstance());
  }
}
