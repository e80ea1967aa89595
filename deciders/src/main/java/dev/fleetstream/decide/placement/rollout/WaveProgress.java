package dev.fleetstream.decide.placement.rollout;

import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.schemas.resource.Rollout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * How the clusters of one wave stand to the rollout's target. Every answer comes from the index.
 */
record WaveProgress(BindingIndex index, Rollout.Wave spec, int target) {

  /** For each wave, in order. Empty if the plugin has no spec.rollout. */
  static List<WaveProgress> of(StoredPlugin plugin, BindingStore bindings) {
    Map<String, WaveProgress> waves = new LinkedHashMap<>();
    for (Rollout.Wave wave : plugin.spec().rollout().map(Rollout::allWaves).orElse(List.of())) {
      waves.put(
          wave.name(), new WaveProgress(bindings.index(plugin.name()), wave, plugin.target()));
    }
    return List.copyOf(waves.values());
  }

  String name() {
    return spec.name();
  }

  int size() {
    return count(BindingGroup.IN_WAVE);
  }

  /** For a group that is divided by wave alone. */
  int count(BindingGroup group) {
    return index.count(group, name());
  }

  Optional<String> first(BindingGroup group) {
    return index.first(1, group, name()).stream().findFirst();
  }

  /** How many have been granted the target. */
  int updated() {
    return index.count(BindingGroup.GRANTED, name(), target);
  }

  List<String> updatedClusters() {
    return index.all(BindingGroup.GRANTED, name(), target);
  }

  int healthy() {
    return index.count(BindingGroup.HEALTHY, name(), target);
  }

  boolean hasStarted() {
    return count(BindingGroup.ADMITTED) > 0;
  }

  /** Whether some have not been granted the target. */
  boolean hasPending() {
    return updated() < size();
  }

  /** The revisions that those have. */
  List<Integer> otherRevisions() {
    return index.values(BindingGroup.GRANTED, name()).stream()
        .map(Integer::valueOf)
        .filter(revision -> revision != target)
        .toList();
  }

  /** The first that can be admitted now, in order of name. */
  List<String> admissible(int limit) {
    return otherRevisions().stream()
        .flatMap(revision -> index.first(limit, BindingGroup.AVAILABLE, name(), revision).stream())
        .sorted()
        .limit(limit)
        .toList();
  }

  /**
   * Skipped clusters do not hold up a wave, but at least one cluster has to be healthy on the
   * target.
   */
  boolean isSettled() {
    return count(BindingGroup.IN_PROGRESS) == 0
        && count(BindingGroup.AWAITS_CONTACT) == 0
        && healthy() > 0
        && admissible(1).isEmpty();
  }
}
