package dev.fleetstream.reconciler;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;

/** What the specs ask for, worked out with none of the product's code. */
final class Oracle {

  /**
   * A plugin's spec.
   *
   * @param tier the clusters that it selects; null for all
   * @param objects the value of each, by name
   */
  record Plugin(String tier, SortedMap<String, String> objects) {
    static final Plugin ABSENT = new Plugin("none", new TreeMap<>());

    boolean selects(String clusterTier) {
      return tier == null || tier.equals(clusterTier);
    }
  }

  /** The versions of each resource by which the product may still be deciding, the latest last. */
  private final Map<String, List<Plugin>> plugins = new TreeMap<>();

  private final Map<String, List<String>> tiers = new TreeMap<>();

  void specify(String name, Plugin plugin) {
    plugins.computeIfAbsent(name, first -> new ArrayList<>(List.of(Plugin.ABSENT))).add(plugin);
  }

  void label(String cluster, String tier) {
    tiers.computeIfAbsent(cluster, first -> new ArrayList<>()).add(tier);
  }

  /** The product has taken in every change, so earlier versions excuse nothing any more. */
  void caughtUp() {
    plugins.values().forEach(versions -> versions.subList(0, versions.size() - 1).clear());
    tiers.values().forEach(versions -> versions.subList(0, versions.size() - 1).clear());
  }

  Plugin plugin(String name) {
    return latest(plugins.getOrDefault(name, List.of(Plugin.ABSENT)));
  }

  String tier(String cluster) {
    return latest(tiers.get(cluster));
  }

  List<String> pluginsOn(String cluster) {
    return plugins.keySet().stream().filter(name -> plugin(name).selects(tier(cluster))).toList();
  }

  /** The value of each object that belongs on the cluster. */
  SortedMap<String, String> desired(String cluster) {
    SortedMap<String, String> objects = new TreeMap<>();
    pluginsOn(cluster).forEach(name -> objects.putAll(plugin(name).objects()));
    return objects;
  }

  /** Whether one plugin wants the object, whichever versions the product goes by. */
  boolean isSurelyWanted(String cluster, String object) {
    return plugins.values().stream()
        .anyMatch(
            versions ->
                versions.stream()
                    .allMatch(
                        plugin ->
                            plugin.objects().containsKey(object)
                                && tiers.get(cluster).stream().allMatch(plugin::selects)));
  }

  /** Whether any version that the product may go by gives the object this value there. */
  boolean mayBeWanted(String cluster, String object, String value) {
    return plugins.values().stream()
        .flatMap(List::stream)
        .anyMatch(
            plugin ->
                value.equals(plugin.objects().get(object))
                    && tiers.get(cluster).stream().anyMatch(plugin::selects));
  }

  private static <T> T latest(List<T> versions) {
    return versions.get(versions.size() - 1);
  }
}
