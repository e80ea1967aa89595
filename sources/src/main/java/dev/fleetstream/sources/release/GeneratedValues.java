package dev.fleetstream.sources.release;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import com.google.common.collect.Sets;
import dev.fleetstream.schemas.json.Json;
import java.util.Base64;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.MissingNode;
import tools.jackson.databind.node.ObjectNode;
import tools.jackson.databind.node.StringNode;

/**
 * Carries the values that a chart has generated over to another render. A value is generated if two
 * renders of equal inputs differ in it.
 */
final class GeneratedValues {
  private static final JsonNode MISSING = MissingNode.getInstance();
  private static final Pattern CHECKSUM =
      Pattern.compile("[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128}");

  /**
   * One place in each of the renders.
   *
   * @param previous what the cluster has
   * @param control from the previous inputs, rendered again now; null if they are not known
   * @param first from the new inputs, like {@code second}
   */
  private record Versions(
      JsonNode previous, @Nullable JsonNode control, JsonNode first, JsonNode second) {
    Versions map(UnaryOperator<JsonNode> step) {
      return new Versions(
          step.apply(previous),
          control == null ? null : step.apply(control),
          step.apply(first),
          step.apply(second));
    }
  }

  private final String namespace;
  private final GeneratedText text;
  private final boolean sameValues;
  private boolean configurationChanged;

  /**
   * Prepares one carry-over.
   *
   * @param sameValues the chart and its values are taken to be those of the previous objects
   */
  GeneratedValues(String namespace, GeneratedText text, boolean sameValues) {
    this.namespace = namespace;
    this.text = text;
    this.sameValues = sameValues;
  }

  /**
   * Returns the first render with the previous generated values in it. If there is a control, every
   * value that the change of inputs does not explain stays too, such as a date or the result of a
   * lookup.
   */
  List<ObjectNode> carryOver(
      List<ObjectNode> previous,
      @Nullable List<ObjectNode> control,
      List<ObjectNode> first,
      List<ObjectNode> second) {
    List<Versions> objects = match(previous, control, first, second);
    // The first pass learns which value stands for which, for those that appear in a new place.
    objects.forEach(this::object);
    configurationChanged =
        objects.stream()
            .anyMatch(each -> !configuration(object(each)).equals(configuration(each.previous())));
    return objects.stream()
        .map(this::object)
        .filter(JsonNode::isObject)
        .map(ObjectNode.class::cast)
        .toList();
  }

  /** The second render, with the third's value wherever only that differs from the first. */
  static List<ObjectNode> withMoreDifferences(
      List<ObjectNode> first, List<ObjectNode> second, List<ObjectNode> third) {
    return withMoreDifferences(
            Json.array().addAll(first), Json.array().addAll(second), Json.array().addAll(third))
        .valueStream()
        .map(ObjectNode.class::cast)
        .toList();
  }

  private static JsonNode withMoreDifferences(JsonNode first, JsonNode second, JsonNode third) {
    if (second.equals(first)) {
      return third.isMissingNode() ? second : third;
    }
    if (second.isObject()) {
      ObjectNode more = Json.object();
      second
          .properties()
          .forEach(
              field ->
                  more.set(
                      field.getKey(),
                      withMoreDifferences(
                          first.path(field.getKey()),
                          field.getValue(),
                          third.path(field.getKey()))));
      return more;
    }
    return second.isArray()
        ? Json.array()
            .addAll(
                IntStream.range(0, second.size())
                    .mapToObj(
                        i -> withMoreDifferences(first.path(i), second.path(i), third.path(i)))
                    .toList())
        : second;
  }

  private List<Versions> match(
      List<ObjectNode> previous,
      @Nullable List<ObjectNode> control,
      List<ObjectNode> first,
      List<ObjectNode> second) {
    Map<String, ObjectNode> was = ObjectKeys.index(previous, namespace);
    Map<String, ObjectNode> again =
        ObjectKeys.index(requireNonNullElse(control, List.of()), namespace);
    Map<String, ObjectNode> one = ObjectKeys.index(first, namespace);
    Map<String, ObjectNode> two = ObjectKeys.index(second, namespace);
    Set<String> stable = new HashSet<>(Sets.intersection(one.keySet(), two.keySet()));
    Set<String> randomKinds =
        Sets.difference(one.keySet(), stable).stream()
            .map(key -> ObjectKeys.kind(requireNonNull(one.get(key))))
            .collect(Collectors.toSet());
    stable.addAll(Sets.intersection(was.keySet(), again.keySet()));
    // Objects with a generated name are matched by their order.
    List<Map<String, JsonNode>> renders =
        Stream.of(was, again, one, two)
            .map(
                render -> {
                  Map<String, JsonNode> keyed = new LinkedHashMap<>();
                  Map<String, Integer> counts = new HashMap<>();
                  render.forEach(
                      (key, object) -> {
                        String kind = ObjectKeys.kind(object);
                        keyed.put(
                            stable.contains(key) || !randomKinds.contains(kind)
                                ? key
                                : kind + "#" + counts.merge(kind, 1, Integer::sum),
                            object);
                      });
                  return keyed;
                })
            .toList();
    return Sets.union(renders.get(2).keySet(), renders.get(0).keySet()).stream()
        .map(
            key ->
                new Versions(
                    renders.get(0).getOrDefault(key, MISSING),
                    control == null ? null : renders.get(1).getOrDefault(key, MISSING),
                    renders.get(2).getOrDefault(key, MISSING),
                    renders.get(3).getOrDefault(key, MISSING)))
        .toList();
  }

  private JsonNode object(Versions object) {
    boolean secret = ObjectKeys.isSecret(object.first());
    if (secret && object.control() == null && object.previous() instanceof ObjectNode previous) {
      // A live Secret has no stringData.
      ObjectNode both = previous.deepCopy();
      both.set("stringData", Json.tree(configuration(previous)));
      return merge(new Versions(both, null, object.first(), object.second()), "", true);
    }
    return merge(object, "", secret);
  }

  private JsonNode merge(Versions at, String path, boolean secret) {
    JsonNode first = at.first();
    boolean generated = !first.equals(at.second());
    if (!generated && first.equals(at.control())) {
      return at.previous();
    }
    if (first.isObject() && at.second().isObject()) {
      ObjectNode merged = Json.object();
      for (String field :
          Sets.union(Set.copyOf(first.propertyNames()), Set.copyOf(at.previous().propertyNames()))
              .stream()
              .sorted()
              .toList()) {
        JsonNode value = merge(at.map(node -> node.path(field)), path + "/" + field, secret);
        if (!value.isMissingNode()) {
          merged.set(field, value);
        }
      }
      return merged;
    }
    if (first.isArray() && at.second().size() == first.size()) {
      ArrayNode merged = Json.array();
      for (int i = 0; i < first.size(); i++) {
        JsonNode item = merge(item(at, i), path + "/" + i, secret);
        merged.add(item.isMissingNode() ? first.get(i) : item);
      }
      return merged;
    }
    if (path.contains("/annotations/")
        && CHECKSUM.matcher(first.asString("")).matches()
        && (generated || sameValues)) {
      // A checksum annotation restarts Pods when their configuration changes. It may cover a
      // generated value that is in no object, so it changes only with the configuration.
      return configurationChanged || !at.previous().isString() ? first : at.previous();
    }
    if (generated && first.isString()) {
      return string(at, secret && path.startsWith("/data/"));
    }
    return generated && !at.previous().isMissingNode() ? at.previous() : first;
  }

  /** Items are matched by name, else by position, else by how they start, as flags are. */
  private static Versions item(Versions list, int index) {
    JsonNode first = list.first().path(index);
    JsonNode second = list.second().path(index);
    String start =
        Strings.commonPrefix(first.asString(""), second.asString("")).replaceFirst("[^=:]*$", "");
    return list.map(
        node -> {
          if (node.equals(list.first()) || node.equals(list.second())) {
            return node.path(index);
          }
          if (first.has("name") && first.path("name").equals(second.path("name"))) {
            List<JsonNode> named =
                node.valueStream()
                    .filter(each -> each.path("name").equals(first.path("name")))
                    .toList();
            if (named.size() < 2) {
              return named.isEmpty() ? MISSING : named.get(0);
            }
          }
          return node.size() == list.first().size()
              ? node.path(index)
              : node.valueStream()
                  .filter(
                      each ->
                          each.equals(first)
                              || (!first.equals(second)
                                  && !start.isEmpty()
                                  && each.asString("").startsWith(start)))
                  .findFirst()
                  .orElse(MISSING);
        });
  }

  private JsonNode string(Versions at, boolean base64) {
    Versions clear =
        base64
            ? at.map(
                node ->
                    node.isString()
                        ? StringNode.valueOf(new String(decode(node.asString()), ISO_8859_1))
                        : node)
            : at;
    JsonNode control = clear.control();
    String kept =
        text.carryOver(
            clear.previous().isString() ? clear.previous().asString() : null,
            control != null && control.isString() ? control.asString() : null,
            clear.first().asString(),
            clear.second().asString(""));
    if (clear.previous().isString() && kept.equals(clear.previous().asString())) {
      return at.previous();
    }
    return StringNode.valueOf(
        base64 ? Base64.getEncoder().encodeToString(kept.getBytes(ISO_8859_1)) : kept);
  }

  /** The values of a Secret or ConfigMap; empty for another kind. */
  private static Map<String, String> configuration(JsonNode object) {
    Map<String, String> values = new TreeMap<>();
    if (ObjectKeys.isSecret(object)) {
      Json.strings(object.path("data"))
          .forEach((key, value) -> values.put(key, new String(decode(value), UTF_8)));
      values.putAll(Json.strings(object.path("stringData")));
    } else if (ObjectKeys.kind(object).equals("ConfigMap")) {
      values.putAll(Json.strings(object.path("data")));
      values.putAll(Json.strings(object.path("binaryData")));
    }
    return values;
  }

  private static byte[] decode(String base64) {
    try {
      return Base64.getMimeDecoder().decode(base64);
    } catch (IllegalArgumentException theServerWillRefuseIt) {
      return base64.getBytes(UTF_8);
    }
  }
}
