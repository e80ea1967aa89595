package dev.fleetstream.decide.placement.bindings;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.Table;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** The bindings, by plugin and cluster. */
public final class BindingStore {
  private final Step step;
  private final Map<String, BindingIndex> indexes = new HashMap<>();

  public BindingStore(Step step) {
    this.step = step;
  }

  public @Nullable Binding find(String plugin, String cluster) {
    Table<BindingEntry> table = table(plugin);
    BindingEntry entry = table.readOnly().get(cluster);
    return entry == null
        ? null
        : new Binding(
            plugin,
            cluster,
            entry,
            () -> {
              index(plugin).beforeChange(cluster);
              table.get(cluster);
            });
  }

  public Binding require(String plugin, String cluster) {
    return requireNonNull(
        find(plugin, cluster), () -> "the store lacks the binding of " + plugin + " to " + cluster);
  }

  /**
   * Reads one entry for each cluster. Whatever runs for each report or status asks the index
   * instead.
   */
  public List<Binding> all(String plugin) {
    return table(plugin).ids().stream().map(cluster -> require(plugin, cluster)).toList();
  }

  public List<String> firstClusters(String plugin, int limit) {
    return table(plugin).idsAfter("", limit);
  }

  public BindingIndex index(String plugin) {
    return indexes.computeIfAbsent(plugin, absent -> new BindingIndex(step, plugin));
  }

  /** Stores a new binding that has come to exist, or removes a stored one that has ceased to. */
  public void save(Binding binding) {
    Table<BindingEntry> table = table(binding.plugin());
    if (binding.exists() == (table.readOnly().get(binding.cluster()) != null)) {
      return;
    }
    index(binding.plugin()).beforeChange(binding.cluster());
    if (binding.exists()) {
      table.put(binding.cluster(), binding.entry());
    } else {
      table.remove(binding.cluster());
    }
  }

  /** The last thing that a step does. */
  public void flushIndexes() {
    indexes.values().forEach(BindingIndex::flush);
  }

  /** 0.1.0 indexed bindings by state alone, in these two tables. */
  public void deleteOldIndexes() {
    step.table("tally", Count.class).clear();
    step.table("standing", Text.class).clear();
  }

  private Table<BindingEntry> table(String plugin) {
    return PlacementTable.BINDINGS.open(step).under(plugin);
  }
}
