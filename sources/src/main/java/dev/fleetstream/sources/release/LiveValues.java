package dev.fleetstream.sources.release;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.fleetstream.schemas.json.Json;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Updates the manifest in Helm's record from the cluster. Where the record differs from a new
 * render, the value was generated or looked up. Someone may have changed it since, so the cluster's
 * value is taken.
 */
record LiveValues(MemberReader member, String namespace) {
  List<ObjectNode> in(List<ObjectNode> recorded, List<ObjectNode> rendered) {
    Map<String, ObjectNode> today = ObjectKeys.index(rendered, namespace);
    return ObjectKeys.index(recorded, namespace).entrySet().stream()
        .map(
            each -> {
              ObjectNode object = each.getValue();
              JsonNode now =
                  today.containsKey(each.getKey())
                      ? requireNonNull(today.get(each.getKey()))
                      : MissingNode.getInstance();
              return object.equals(now) || (now.isMissingNode() && !ObjectKeys.isSecret(object))
                  ? object
                  : member
                      .live(object)
                      .map(live -> (ObjectNode) merge(object, now, withStringData(live)))
                      .orElse(object);
            })
        .toList();
  }

  private static JsonNode merge(JsonNode recorded, JsonNode rendered, JsonNode live) {
    if (recorded.equals(rendered)) {
      return recorded;
    }
    if (recorded.isObject()) {
      ObjectNode merged = Json.object();
      recorded
          .properties()
          .forEach(
              field ->
                  merged.set(
                      field.getKey(),
                      merge(
                          field.getValue(),
                          rendered.path(field.getKey()),
                          live.path(field.getKey()))));
      return merged;
    }
    if (recorded.isArray()
        && recorded.size() == rendered.size()
        && recorded.size() == live.size()) {
      return Json.array()
          .addAll(
              IntStream.range(0, recorded.size())
                  .mapToObj(i -> merge(recorded.path(i), rendered.path(i), live.path(i)))
                  .toList());
    }
    return recorded.isString() && live.isString() ? live : recorded;
  }

  private static JsonNode withStringData(ObjectNode live) {
    if (ObjectKeys.isSecret(live)) {
      Json.strings(live.path("data"))
          .forEach(
              (key, value) ->
                  live.withObjectProperty("stringData")
                      .put(key, new String(Base64.getDecoder().decode(value), UTF_8)));
    }
    return live;
  }
}
