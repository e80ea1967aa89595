package dev.fleetstream.acceptance;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * What the hub has been asked for, kept by the test and worked out without the product. Each change
 * has a number, and each object carries the number of the last change to it as its revision.
 */
final class Blueprint {
  static final String NAMESPACE = "work";

  /**
   * @param revisions by the object's number. Every fourth object is a Secret
   */
  record Plugin(String name, Set<String> clusters, SortedMap<Integer, Integer> revisions) {
    String object(int number) {
      return (number % 4 == 3 ? "secrets/" : "configmaps/") + name + "-" + number;
    }

    String manifest() {
      return """
          apiVersion: fleetstream.dev/v1alpha1
          kind: FleetPlugin
          metadata: {name: %s}
          spec:
            installStrategy:
              type: Selector
              clusterSelector: {matchExpressions: [{key: site, operator: In, values: %s}]}
            namespace: %s
            resources: [%s]
          """
          .formatted(
              name,
              new TreeSet<>(clusters),
              NAMESPACE,
              revisions.keySet().stream().map(this::resource).collect(joining(", ")));
    }

    private String resource(int number) {
      boolean secret = object(number).startsWith("secrets/");
      return "{apiVersion: v1, kind: %s, metadata: {name: %s-%d}, %s: {revision: '%d', site: '${{ cluster.name }}'}}"
          .formatted(
              secret ? "Secret" : "ConfigMap",
              name,
              number,
              secret ? "stringData" : "data",
              revisions.get(number));
    }
  }

  /**
   * A change after which a cluster no longer wanted an object. The time is before the hub heard of
   * it.
   */
  private record Drop(int change, Instant time) {}

  private final SortedMap<String, Plugin> plugins = new TreeMap<>();
  private final Map<String, List<Drop>> drops = new HashMap<>();
  private int changes;

  /** The number of the latest change. */
  synchronized int changes() {
    return changes;
  }

  synchronized Plugin plugin(String name) {
    return plugins.get(name);
  }

  synchronized List<String> plugins() {
    return List.copyOf(plugins.keySet());
  }

  /**
   * Makes a plugin consist of these objects, on these clusters. New objects get a new revision, and
   * so do all if a cluster is new: whatever is wanted again is newer than the change that dropped
   * it.
   */
  synchronized Plugin set(
      String name, Set<String> clusters, Set<Integer> objects, Set<Integer> rewritten) {
    changes++;
    Plugin old = plugins.getOrDefault(name, new Plugin(name, Set.of(), new TreeMap<>()));
    SortedMap<Integer, Integer> revisions = new TreeMap<>();
    for (int number : objects) {
      boolean kept = old.clusters().containsAll(clusters) && !rewritten.contains(number);
      revisions.put(number, kept ? old.revisions().getOrDefault(number, changes) : changes);
    }
    for (String cluster : old.clusters()) {
      for (int number : old.revisions().keySet()) {
        if (!clusters.contains(cluster) || !objects.contains(number)) {
          drops
              .computeIfAbsent(cluster + " " + old.object(number), key -> new ArrayList<>())
              .add(new Drop(changes, Instant.now()));
        }
      }
    }
    Plugin plugin = new Plugin(name, Set.copyOf(clusters), revisions);
    plugins.put(name, plugin);
    return plugin;
  }

  synchronized void remove(String name) {
    set(name, Set.of(), Set.of(), Set.of());
    plugins.remove(name);
  }

  /** In the form of {@link Site#contents}. */
  synchronized Map<String, Map<String, String>> wantedOn(String cluster) {
    Map<String, Map<String, String>> wanted = new TreeMap<>();
    for (Plugin plugin : plugins.values()) {
      if (plugin.clusters().contains(cluster)) {
        plugin
            .revisions()
            .forEach(
                (number, revision) ->
                    wanted.put(
                        plugin.object(number),
                        Map.of("revision", revision.toString(), "site", cluster)));
      }
    }
    return wanted;
  }

  /** Whether a change after that revision, and before that time, dropped the object. */
  synchronized boolean dropped(String cluster, String object, int revision, Instant time) {
    return drops.getOrDefault(cluster + " " + object, List.of()).stream()
        .anyMatch(drop -> drop.change() > revision && drop.time().isBefore(time));
  }

  static String path(String object) {
    return "/api/v1/namespaces/" + NAMESPACE + "/" + object;
  }

  static Map<String, String> dataOf(String object, JsonNode live) {
    Map<String, String> data = new TreeMap<>();
    for (Map.Entry<String, JsonNode> entry : live.path("data").properties()) {
      String value = entry.getValue().asString();
      data.put(
          entry.getKey(),
          object.startsWith("secrets/")
              ? new String(Base64.getDecoder().decode(value), UTF_8)
              : value);
    }
    return data;
  }
}
