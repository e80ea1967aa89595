package dev.fleetstream.applier.apply;

import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Patches a live object so that a valid manifest can be merged with it. The merge may be invalid
 * because a port that was edited by hand comes out as two of one name, a new strategy keeps the old
 * one's defaults, or an emptied map becomes null. The manifest's version replaces the smallest part
 * around each invalid field.
 */
public record MergeRepair(ObjectNode manifest, JsonNode live) {
  private static final Pattern FIELD = Pattern.compile("[\\w-]++(?:\\.[\\w-]++|\\[\\d{1,6}])*+");

  /** These hold too much that others may have added to be replaced whole. */
  private static final Pattern BROAD =
      Pattern.compile("|.*/(spec|template|metadata)|.*[cC]ontainers/\\d+");

  /** A JSON Patch; empty if some invalid field cannot be repaired this way. */
  public ArrayNode operations(List<StatusException.Cause> faults) {
    Map<String, ObjectNode> operations = new TreeMap<>();
    for (StatusException.Cause fault : faults) {
      Optional<ObjectNode> operation =
          FIELD.matcher(fault.field()).matches() ? operationFor(fault) : Optional.empty();
      if (operation.isEmpty()) {
        return Json.array();
      }
      operations.put(Json.text(operation.get(), "/path"), operation.get());
    }
    return Json.array().addAll(operations.values());
  }

  private Optional<ObjectNode> operationFor(StatusException.Cause fault) {
    JsonPointer field =
        JsonPointer.compile("/" + fault.field().replace("]", "").replaceAll("[.\\[]", "/"));
    if (fault.message().matches("(?s)Invalid value: \"?null\\b.*")) {
      return replace(field);
    }
    JsonPointer part = BROAD.matcher(field.head().toString()).matches() ? field : field.head();
    if (BROAD.matcher(part.toString()).matches()
        || part.head().matches()
        || part.toString().startsWith("/metadata")) {
      return Optional.empty();
    }
    // The error's index is one in the merged list, which the server does not return, so the whole
    // list is replaced.
    return replace(part.last().mayMatchElement() ? part.head() : part);
  }

  private Optional<ObjectNode> replace(JsonPointer part) {
    JsonNode ours = manifest;
    JsonPointer path = JsonPointer.empty();
    for (JsonPointer rest = part; !rest.matches(); rest = rest.tail()) {
      JsonNode theirs = live.at(path);
      if (theirs.isArray()) {
        JsonNode name =
            (foreignItems(ours, theirs).isEmpty() ? ours : theirs)
                .path(rest.getMatchingIndex())
                .path("name");
        ours = ours.path(indexOf(name, ours, rest.getMatchingIndex()));
        path = path.appendIndex(indexOf(name, theirs, rest.getMatchingIndex()));
      } else {
        ours = ours.path(rest.getMatchingProperty());
        path = path.appendProperty(rest.getMatchingProperty());
      }
    }
    JsonNode theirs = live.at(path);
    if (theirs.isMissingNode()) {
      return Optional.empty();
    }
    ObjectNode operation = Json.object().put("path", path.toString());
    if (ours.isMissingNode()) {
      return Optional.of(operation.put("op", "remove"));
    }
    JsonNode value =
        ours instanceof ArrayNode items
            ? items.deepCopy().addAll(foreignItems(ours, theirs))
            : ours;
    return Optional.of(operation.put("op", "replace").set("value", value));
  }

  private static List<JsonNode> foreignItems(JsonNode ours, JsonNode theirs) {
    return theirs
        .valueStream()
        .filter(item -> item.has("name") && indexOf(item.get("name"), ours, 0) == ours.size())
        .toList();
  }

  /** The list's size if it has no item of that name. */
  private static int indexOf(JsonNode name, JsonNode list, int ifNameless) {
    return name.isMissingNode()
        ? ifNameless
        : IntStream.range(0, list.size())
            .filter(i -> name.equals(list.path(i).path("name")))
            .findFirst()
            .orElse(list.size());
  }
}
