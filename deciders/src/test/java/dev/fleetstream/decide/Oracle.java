package dev.fleetstream.decide;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;

/** What the specs ask for, worked out with none of the product's code. */
final class Oracle {

  /**
   * A plugin's spec.
   *
   * @param tier the clusters that it selects; null for all
   * @param objects the value of each, by name
   * @param hook whether it labels the workload, if that is another plugin's
   */
  record Plugin(String tier, SortedMap<String, String> objects, boolean hook) {
    static final Plugin ABSENT = new Plugin("none", new TreeMap<>(), false);

    boolean selects(String clusterTier) {
      return tier == null || tier.equals(clusterTier);
    }
  }

  /** The versions of each resource by which the product may still be deciding, the latest last. */
  private final Map<String, List<Plugin>> plugins = new TreeMap<>();

  private final Map<String, List<String>> tiers = new TreeMap<>();

  /** The versions that a wave, a dependency or a hold may still keep in force. */
  private final List<Plugin> inForce = new ArrayList<>();

  private final Set<String> tiersInForce = new HashSet<>();

  /**
   * Whether the plugins have waves, dependencies or limits. Without them, only a changed selector
   * is held.
   */
  private final boolean mayHold;

  Oracle(boolean mayHold) {
    this.mayHold = mayHold;
  }

  void specify(String name, Plugin plugin) {
    plugins.computeIfAbsent(name, first -> new ArrayList<>(List.of(Plugin.ABSENT))).add(plugin);
    inForce.add(plugin);
  }

  void label(String cluster, String tier) {
    tiers.computeIfAbsent(cluster, first -> new ArrayList<>()).add(tier);
    tiersInForce.add(cluster + " " + tier);
  }

  /** The product has taken in every change, so earlier versions excuse nothing any more. */
  void caughtUp() {
    plugins.values().forEach(versions -> versions.subList(0, versions.size() - 1).clear());
    tiers.values().forEach(versions -> versions.subList(0, versions.size() - 1).clear());
  }

  /** Nothing is held, and no rollout is under way. */
  void atRest() {
    caughtUp();
    inForce.clear();
    plugins.keySet().forEach(name -> inForce.add(plugin(name)));
    tiersInForce.clear();
    tiers.keySet().forEach(cluster -> tiersInForce.add(cluster + " " + tier(cluster)));
  }

  boolean mayBeHeld() {
    return mayHold
        || inForce.stream()
            .anyMatch(plugin -> plugin.tier() != null && !plugin.objects().isEmpty());
  }

  boolean isHooked(String cluster, String object) {
    return object.equals("workload")
        && pluginsOn(cluster).stream()
            .map(this::plugin)
            .anyMatch(plugin -> plugin.hook() && !plugin.objects().containsKey(object));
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
    return (mayBeHeld() ? inForce.stream() : plugins.values().stream().flatMap(List::stream))
        .anyMatch(
            plugin ->
                value.equals(plugin.objects().get(object))
                    && (mayHold
                        || plugin.tier() == null
                        || tiersInForce.contains(cluster + " " + plugin.tier())));
  }

  private static <T> T latest(List<T> versions) {
    return versions.get(versions.size() - 1);
  }
}
