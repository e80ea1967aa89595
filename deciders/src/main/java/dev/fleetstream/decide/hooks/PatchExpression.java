package dev.fleetstream.decide.hooks;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.kube.diff.Merge;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.TreeSet;
import java.util.stream.Stream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Spells a merge as Kubernetes CEL that gives a JSON Patch, with the meaning of {@link
 * Merge#patch}.
 */
final class PatchExpression {
  private PatchExpression() {}

  static String of(ObjectNode merge, List<JsonNode> operations) {
    List<String> parts = new ArrayList<>(List.of(map(merge, "dyn(object)", text(""))));
    for (JsonNode operation : operations) {
      parts.add(
          Stream.of("op", "path", "from", "value")
              .filter(operation::has)
              .map(field -> field + ": " + literal(operation.get(field)))
              .collect(joining(", ", "[JSONPatch{", "}]")));
    }
    return sum(parts);
  }

  /** JSON's escapes are CEL's too, so users' text stays text. */
  static String text(String text) {
    return Json.write(StringNode.valueOf(text));
  }

  /** The value and the path are CEL: for what is merged into, and for its JSON Pointer. */
  private static String map(JsonNode patch, String value, String path) {
    List<String> parts = new ArrayList<>();
    for (String key : new TreeSet<>(patch.propertyNames())) {
      JsonNode wanted = patch.get(key);
      String present = text(key) + " in " + value;
      String inner = value + "[" + text(key) + "]";
      String at = path + " + " + text(JsonPointer.empty().appendProperty(key).toString());
      if (wanted.isNull()) {
        parts.add(choice(present, "[JSONPatch{op: \"remove\", path: " + at + "}]", "[]"));
      } else if (wanted.isObject()) {
        ObjectNode whole = Json.object();
        Merge.patch(whole, (ObjectNode) wanted);
        parts.add(choice(present, map(wanted, inner, at), add(at, whole)));
      } else {
        parts.add(
            wanted.isArray()
                ? choice(present, items(wanted, inner, at), add(at, wanted))
                : add(at, wanted));
      }
    }
    return sum(parts);
  }

  private static String items(JsonNode items, String list, String path) {
    List<String> parts = new ArrayList<>();
    for (JsonNode item : items) {
      String append = add(path + " + \"/-\"", item);
      if (item.has("name")) {
        String index =
            "%s.map(i, \"name\" in i ? string(i.name) : \"\").indexOf(%s)"
                .formatted(list, text(item.get("name").asString("")));
        String merged =
            map(
                ((ObjectNode) item).deepCopy().without("name"),
                list + "[" + index + "]",
                path + " + \"/\" + string(" + index + ")");
        parts.add(choice(index + " >= 0", merged, append));
      } else {
        parts.add(choice(list + ".exists(i, i == dyn(" + literal(item) + "))", "[]", append));
      }
    }
    return sum(parts);
  }

  private static String add(String path, JsonNode value) {
    return "[JSONPatch{op: \"add\", path: " + path + ", value: " + literal(value) + "}]";
  }

  private static String choice(String condition, String then, String otherwise) {
    return "(" + condition + " ? " + then + " : " + otherwise + ")";
  }

  private static String sum(List<String> lists) {
    return lists.isEmpty() ? "[]" : String.join(" +\n", lists);
  }

  /** Kubernetes allows only one type in a literal, so each element is dyn. */
  private static String literal(JsonNode value) {
    if (value.isObject()) {
      return new TreeSet<>(value.propertyNames())
          .stream()
              .map(key -> text(key) + ": dyn(" + literal(value.get(key)) + ")")
              .collect(joining(", ", "{", "}"));
    }
    return value.isArray()
        ? value
            .valueStream()
            .map(item -> "dyn(" + literal(item) + ")")
            .collect(joining(", ", "[", "]"))
        : Json.write(value);
  }
}
