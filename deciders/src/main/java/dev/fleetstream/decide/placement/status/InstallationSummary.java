package dev.fleetstream.decide.placement.status;

import static dev.fleetstream.schemas.resource.status.InstallationStates.MOST_URGENT_FIRST;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.status.Example;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * The installations of one plugin, or on one cluster.
 *
 * @param counts for each state that any has
 * @param first those that most need attention, in that order
 */
record InstallationSummary(Map<InstallationState, Integer> counts, int removing, List<Row> first) {
  /** An installation, under the name of its other side. */
  record Row(String name, InstallationStatus status) {
    InstallationState state() {
      return status.getState();
    }
  }

  static final int MESSAGE_LENGTH = 1_000;
  static final Set<InstallationState> APPLIED =
      Set.of(InstallationState.Applied, InstallationState.Healthy);
  static final Set<InstallationState> HEALTHY = Set.of(InstallationState.Healthy);

  private static final int EXAMPLES = 5;

  /** It reads the index and a few bindings, for any number of clusters. */
  static InstallationSummary of(StoredPlugin plugin, BindingStore bindings) {
    BindingIndex index = bindings.index(plugin.name());
    Map<InstallationState, Integer> counts = new EnumMap<>(InstallationState.class);
    List<Row> first = new ArrayList<>();
    for (InstallationState state : MOST_URGENT_FIRST) {
      if (index.hasAny(BindingGroup.IN_STATE, state)) {
        counts.put(state, index.count(BindingGroup.IN_STATE, state));
        for (String cluster : index.first(EXAMPLES - first.size(), BindingGroup.IN_STATE, state)) {
          first.add(
              new Row(cluster, bindings.require(plugin.name(), cluster).status().orElseThrow()));
        }
      }
    }
    return new InstallationSummary(counts, index.count(BindingGroup.REMOVING), first);
  }

  static InstallationSummary of(StoredCluster cluster, BindingStore bindings) {
    List<Row> rows =
        cluster.boundPlugins().stream()
            .flatMap(plugin -> bindings.require(plugin, cluster.name()).status().stream())
            .map(status -> new Row(status.getPlugin(), status))
            .sorted(Comparator.comparingInt(row -> MOST_URGENT_FIRST.indexOf(row.state())))
            .toList();
    Map<InstallationState, Integer> counts = new EnumMap<>(InstallationState.class);
    rows.forEach(row -> counts.merge(row.state(), 1, Integer::sum));
    return new InstallationSummary(
        counts, (int) rows.stream().filter(row -> row.status().getRemoving()).count(), rows);
  }

  int count(Set<InstallationState> states) {
    return states.stream().mapToInt(state -> counts.getOrDefault(state, 0)).sum();
  }

  int size() {
    return count(counts.keySet());
  }

  /** Such as "3/4". Those that are being removed are left out of the total. */
  String fraction(Set<InstallationState> states) {
    return count(states) + "/" + (size() - removing);
  }

  Map<String, Integer> countsByName() {
    Map<String, Integer> named = new TreeMap<>();
    counts.forEach((state, count) -> named.put(state.name(), count));
    return named;
  }

  List<Example> examples() {
    return first.stream()
        .filter(
            row ->
                MOST_URGENT_FIRST.indexOf(row.state())
                    < MOST_URGENT_FIRST.indexOf(InstallationState.Applying))
        .limit(EXAMPLES)
        .map(
            row ->
                new Example(
                    row.name(),
                    row.state().name(),
                    Phrases.cut(row.status().getMessage(), MESSAGE_LENGTH)))
        .toList();
  }
}
