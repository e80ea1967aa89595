package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.resource.Durations;
import dev.fleetstream.schemas.resource.Rollout;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Predicate;

/** The clusters of one wave, in order of name, and how they stand to the rollout's target. */
record Census(Rollout.Wave wave, int target, SortedMap<String, Pairing> clusters) {
  static final String PAUSED = "is paused";

  /** For each wave, in order. */
  static List<Census> take(Fleet fleet, PluginEntry plugin, Rollout rollout) {
    return take(fleet.pairings(plugin.getObject().getName()), plugin, rollout);
  }

  static List<Census> take(Table<Pairing> pairings, PluginEntry plugin, Rollout rollout) {
    Map<String, Census> waves = new LinkedHashMap<>();
    rollout
        .allWaves()
        .forEach(
            wave ->
                waves.put(
                    wave.name(),
                    new Census(wave, plugin.getProgress().getTarget(), new TreeMap<>())));

    for (String cluster : pairings.ids()) {
      Census census = waves.get(pairings.require(cluster).getWave());
      if (census != null) {
        census.clusters.put(cluster, pairings.require(cluster));
      }
    }
    return List.copyOf(waves.values());
  }

  /**
   * Whether what it was granted is applied and healthy. A report counts only for the assignment
   * that it answers.
   */
  static boolean isWell(Pairing pairing) {
    return pairing.getSound() && !pairing.getBehind();
  }

  /**
   * Whether its deadline draws nearer. The revision may be why it cannot be reached, so that
   * counts.
   */
  static boolean isIll(Pairing pairing) {
    return pairing.getTrial()
        && !isWell(pairing)
        && !pairing.getBlocked()
        && pairing.getHeldPrune() == null
        && !PAUSED.equals(pairing.getAbsence());
  }

  static boolean hasFailed(Pairing pairing, Rollout rollout) {
    return isIll(pairing) && pairing.getAiling() >= Durations.parse(rollout.deadline()).toMillis();
  }

  /** A wave of the spec is shown even if it is empty, since that may be a mistake. */
  boolean isShown() {
    return !clusters.isEmpty() || !wave.name().equals(Rollout.REST.name());
  }

  List<String> where(Predicate<Pairing> test) {
    return clusters.keySet().stream().filter(cluster -> test.test(clusters.get(cluster))).toList();
  }

  List<String> pending() {
    return where(pairing -> pairing.getGranted() != target);
  }

  /** Those that can be given the target now. */
  List<String> ready() {
    return where(pairing -> pairing.getGranted() != target && pairing.getAbsence() == null);
  }

  List<String> healthy() {
    return where(pairing -> pairing.getGranted() == target && isWell(pairing));
  }

  /** Those that have been admitted, and are neither healthy nor failed nor paused. */
  List<String> undecided() {
    return where(
        pairing ->
            pairing.getTrial()
                && !isWell(pairing)
                && pairing.getFailure() == null
                && !PAUSED.equals(pairing.getAbsence()));
  }

  /** Absent clusters are passed over, but only on the evidence of at least one other. */
  boolean isSettled() {
    return ready().isEmpty()
        && undecided().isEmpty()
        && where(Pairing::getUnknown).isEmpty()
        && !healthy().isEmpty();
  }
}
