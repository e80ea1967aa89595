package dev.fleetstream.kube.diff;

import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The differences between two server-side versions of an object, less its status and the metadata
 * that the server maintains.
 */
public final class ObjectDiff {
  private static final int MAX_CHANGES = 100;
  private static final int MAX_VALUE = 2_000;
  private static final int CONTEXT = 200;
  private static final List<String> METADATA_MAPS =
      List.of("/metadata/labels", "/metadata/annotations");
  private static final List<String> SERVER_METADATA =
      List.of("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp");

  private final List<FieldChange> changes = new ArrayList<>();

  private ObjectDiff() {}

  /** The first hundred changes in path order. Null stands for an object that does not exist. */
  public static List<FieldChange> between(@Nullable JsonNode before, @Nullable JsonNode after) {
    ObjectDiff diff = new ObjectDiff();
    diff.compare(JsonPointer.empty(), content(before), content(after));
    return diff.changes;
  }

  /**
   * The object without its status and the metadata that the server maintains. It shares nodes with
   * the object.
   */
  public static JsonNode content(@Nullable JsonNode object) {
    if (!(object instanceof ObjectNode whole)) {
      return MissingNode.getInstance();
    }
    ObjectNode content = Json.object().setAll(whole).without("status");
    if (whole.get("metadata") instanceof ObjectNode metadata) {
      content.set("metadata", Json.object().setAll(metadata).without(SERVER_METADATA));
    }
    return content;
  }

  /**
   * The fields of a manifest whose values the live object lacks, allowing for the server's
   * defaults.
   */
  public static List<FieldChange> unmet(JsonNode live, JsonNode manifest) {
    return between(live, manifest).stream()
        .filter(change -> change.getAfter() != null)
        .filter(
            change ->
                !SemanticEquality.holds(live.at(change.getPath()), manifest.at(change.getPath())))
        .toList();
  }

  /** Equal for two versions that differ only in what {@link #content} leaves out. */
  public static String contentHash(JsonNode object) {
    return Sha256.of(content(object)).substring(0, 32);
  }

  private void compare(JsonPointer path, JsonNode before, JsonNode after) {
    if (changes.size() == MAX_CHANGES || before.equals(after)) {
      return;
    }
    boolean maps = before.isObject() && after.isObject();
    // Labels or annotations that come or go as a whole still read best key by key.
    boolean metadataMap = METADATA_MAPS.contains(path.toString());
    if (maps || metadataMap) {
      SortedSet<String> keys = new TreeSet<>(before.propertyNames());
      keys.addAll(after.propertyNames());
      keys.forEach(key -> compare(path.appendProperty(key), before.path(key), after.path(key)));
    } else if (before.isArray() && after.isArray()) {
      compareItems(path, before, after);
    } else {
      record(path, before, after);
    }
  }

  /** Skips the common suffix, so that one inserted item is one change. */
  private void compareItems(JsonPointer path, JsonNode before, JsonNode after) {
    int oldEnd = before.size();
    int newEnd = after.size();
    while (oldEnd > 0 && newEnd > 0 && before.get(oldEnd - 1).equals(after.get(newEnd - 1))) {
      oldEnd--;
      newEnd--;
    }
    for (int i = 0; i < Math.max(oldEnd, newEnd); i++) {
      compare(
          path.appendIndex(i),
          i < oldEnd ? before.get(i) : MissingNode.getInstance(),
          i < newEnd ? after.get(i) : MissingNode.getInstance());
    }
  }

  private void record(JsonPointer path, JsonNode before, JsonNode after) {
    String oldText = before.isMissingNode() ? null : Json.write(before);
    String newText = after.isMissingNode() ? null : Json.write(after);
    int from = 0;
    if (oldText != null
        && newText != null
        && Math.max(oldText.length(), newText.length()) > MAX_VALUE) {
      if (before.isString() && after.isString()) {
        ChangedLines lines = ChangedLines.between(before.asString(), after.asString());
        if (!lines.hasLongLine()) {
          changes.add(
              new FieldChange(
                  path.toString(),
                  ChangedLines.excerpt(lines.removed(), MAX_VALUE),
                  ChangedLines.excerpt(lines.added(), MAX_VALUE)));
          return;
        }
      }
      from = Math.max(0, Arrays.mismatch(oldText.toCharArray(), newText.toCharArray()) - CONTEXT);
    }
    changes.add(new FieldChange(path.toString(), excerpt(oldText, from), excerpt(newText, from)));
  }

  private static @Nullable String excerpt(@Nullable String text, int from) {
    if (text == null) {
      return null;
    }
    int to = Math.min(text.length(), from + MAX_VALUE);
    return (from > 0 ? "…" : "") + text.substring(from, to) + (to < text.length() ? "…" : "");
  }
}
