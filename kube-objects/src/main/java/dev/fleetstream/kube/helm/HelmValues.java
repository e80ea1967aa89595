package dev.fleetstream.kube.helm;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** A chart's values. */
public final class HelmValues {
  private static final Pattern DOT = Pattern.compile("(?<!\\\\)\\.");

  private HelmValues() {}

  /**
   * A copy with further texts.
   *
   * @param byPath dotted paths, in which {@code \.} is a dot within a key
   */
  public static ObjectNode with(ObjectNode values, Map<String, String> byPath) {
    ObjectNode all = values.deepCopy();
    new TreeMap<>(byPath)
        .forEach(
            (path, text) -> {
              List<String> keys =
                  Stream.of(DOT.split(path, -1)).map(key -> key.replace("\\.", ".")).toList();
              ObjectNode map = all;
              for (String key : keys.subList(0, keys.size() - 1)) {
                if (map.path(key).isArray()) {
                  throw badPath(path);
                }
                map = map.get(key) instanceof ObjectNode inner ? inner : map.putObject(key);
              }
              if (keys.contains("")) {
                throw badPath(path);
              }
              map.put(keys.get(keys.size() - 1), text);
            });
    return all;
  }

  private static FleetstreamException badPath(String path) {
    return new FleetstreamException(
        "the values path \"%s\" has an empty key or leads into a list. Give one such as auth.password."
            .formatted(path));
  }
}
