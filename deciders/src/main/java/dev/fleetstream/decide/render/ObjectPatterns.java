package dev.fleetstream.decide.render;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.kube.fields.KeyPatterns;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Hook;
import dev.fleetstream.schemas.resource.ManifestPatch;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.template.TemplateText;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Patterns for the objects that a revision may have on a cluster. They need no render, so they also
 * work for a revision that fails to render. An expression matches any text.
 */
public final class ObjectPatterns {
  private static final String ANY = "*";

  /** The namespaces, by group, kind and name. */
  private final Map<String, Set<String>> namespaces = new HashMap<>();

  private final List<String> withExpressions = new ArrayList<>();

  /** What is taken out of the content on every cluster. */
  private final List<ManifestPatch.Target> removed = new ArrayList<>();

  /** The objects that hooks generate, which patches do not affect. */
  private @Nullable ObjectPatterns children;

  private ObjectPatterns() {}

  /** For each object, its group and kind, its namespace or none, and its name. */
  public static ArrayNode namesIn(Iterable<? extends JsonNode> objects, boolean template) {
    ArrayNode names = Json.array();
    for (JsonNode object : objects) {
      UnaryOperator<String> field =
          pointer -> template ? pattern(Json.text(object, pointer)) : Json.text(object, pointer);
      String apiVersion = field.apply("/apiVersion");
      names
          .addArray()
          .add(
              (apiVersion.contains(ANY) ? ANY : ObjectRefs.group(apiVersion))
                  + "/"
                  + field.apply("/kind"))
          .add(field.apply("/metadata/namespace"))
          .add(field.apply("/metadata/name").isEmpty() ? ANY : field.apply("/metadata/name"));
    }
    return names;
  }

  /**
   * Gathers them from a revision's content and hooks.
   *
   * @param names gives {@link #namesIn} a part
   */
  public static ObjectPatterns of(
      PluginSpec spec, List<ContentPart> content, Function<ContentPart, JsonNode> names) {
    ObjectPatterns patterns = new ObjectPatterns();
    boolean renames =
        Stream.ofNullable(spec.patches())
            .flatMap(List::stream)
            .anyMatch(patch -> sets(patch, "/metadata/name"));
    boolean moves =
        Stream.ofNullable(spec.patches())
            .flatMap(List::stream)
            .anyMatch(patch -> sets(patch, "/metadata/namespace"));
    String namespace = requireNonNullElse(spec.namespace(), "default");
    content.forEach(
        part ->
            names
                .apply(part)
                .forEach(
                    object ->
                        patterns.add(
                            object.path(0).asString(),
                            moves
                                ? ANY
                                : object.path(1).asString().isEmpty()
                                    ? namespace
                                    : object.path(1).asString(),
                            renames ? ANY : object.path(2).asString())));
    for (ManifestPatch patch : requireNonNullElse(spec.patches(), List.<ManifestPatch>of())) {
      if (Stream.of("/kind", "/metadata/name", "/metadata/namespace")
          .anyMatch(field -> sets(patch, field))) {
        // A removal may then see an object under another identity than its last.
        patterns.removed.clear();
        break;
      }
      if (patch.removes()
          && patch.when() == null
          && patch.target().selector() == null
          && patch.target().apiVersion() == null) {
        patterns.removed.add(patch.target());
      }
    }
    ObjectPatterns children = new ObjectPatterns();
    patterns.children = children;
    for (Hook hook : requireNonNullElse(spec.hooks(), List.<Hook>of())) {
      namesIn(requireNonNullElse(hook.resources(), List.of()), true)
          .forEach(
              object -> children.add(object.path(0).asString(), ANY, object.path(2).asString()));
    }
    return patterns;
  }

  /** For a key of {@link Identity#of}. */
  public boolean mayHave(String id) {
    String[] parts = id.split("/", 4);
    return (matches(parts) && !isRemoved(parts)) || (children != null && children.matches(parts));
  }

  private boolean isRemoved(String[] parts) {
    ObjectNode object = Json.object().put("kind", parts[1]);
    object.putObject("metadata").put("namespace", parts[2]).put("name", parts[3]);
    return removed.stream().anyMatch(target -> target.matches(object));
  }

  private boolean matches(String[] parts) {
    String name = parts[0] + "/" + parts[1] + "/" + parts[3];
    return Stream.concat(
            Stream.of(name),
            withExpressions.stream()
                .filter(pattern -> KeyPatterns.anyMatches(List.of(pattern), name)))
        .map(key -> namespaces.getOrDefault(key, Set.of()))
        .anyMatch(
            found ->
                !found.isEmpty()
                    && (parts[2].isEmpty()
                        || KeyPatterns.anyMatches(List.copyOf(found), parts[2])));
  }

  private void add(String kind, String namespace, String name) {
    String key = kind + "/" + name;
    if (key.contains(ANY) && !namespaces.containsKey(key)) {
      withExpressions.add(key);
    }
    namespaces.computeIfAbsent(key, unseen -> new HashSet<>()).add(namespace);
  }

  private static boolean sets(ManifestPatch patch, String pointer) {
    return (patch.merge() != null && !patch.merge().at(pointer).isMissingNode())
        || Stream.ofNullable(patch.jsonPatch())
            .flatMap(List::stream)
            .anyMatch(operation -> (pointer + "/").startsWith(Json.text(operation, "/path") + "/"));
  }

  private static String pattern(String text) {
    try {
      return TemplateText.split(text).stream()
          .map(segment -> segment instanceof TemplateText.Literal literal ? literal.text() : ANY)
          .collect(joining());
    } catch (FleetstreamException unclosed) {
      return ANY;
    }
  }
}
