package dev.fleetstream.decide.placement.bindings;

import com.google.common.collect.Sets;
import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.decide.store.TableView;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;

/**
 * One plugin's bindings, counted and listed by {@link BindingGroup}. A binding that changes is only
 * marked, and is moved between groups before the next query, or when the step ends.
 */
public final class BindingIndex {
  private final String plugin;
  private final TableView<BindingEntry> bindings;
  private final TableView<Removal> removals;
  private final TableView<Count> restoreHolds;
  private final Table<Count> sizes;
  private final Table<Text> members;

  /** For each changed binding, by cluster: the groups in which the tables still have it. */
  private final Map<String, Set<GroupKey>> dirty = new HashMap<>();

  BindingIndex(Step step, String plugin) {
    this.plugin = plugin;
    this.bindings = PlacementTable.BINDINGS.view(step).under(plugin);
    this.removals = PlacementTable.REMOVALS.view(step).under(plugin);
    this.restoreHolds = PlacementTable.RESTORE_HOLDS.view(step).under(plugin);
    this.sizes = PlacementTable.GROUP_SIZES.open(step).under(plugin);
    this.members = PlacementTable.GROUP_MEMBERS.open(step).under(plugin);
    if (size(GroupKey.of(BindingGroup.ALL)) == 0) {
      // If there are bindings all the same, the store is from 0.1.0, which had no such index.
      bindings.ids().forEach(cluster -> dirty.put(cluster, Set.of()));
    }
  }

  /** Writes the index of every plugin to a store that has none. Call it only between steps. */
  public static void fill(Store store) {
    Map<String, Long> counted = new TreeMap<>();
    for (String id : PlacementTable.BINDINGS.view(store).ids()) {
      // A view remembers what it has read, so each binding gets new ones.
      BindingView binding = BindingView.of(id, PlacementTable.BINDINGS.view(store).require(id));
      for (GroupKey key :
          GroupKey.allOf(
              binding,
              PlacementTable.REMOVALS.view(store).get(id),
              PlacementTable.RESTORE_HOLDS.view(store).get(id))) {
        String group = binding.plugin() + "/" + key.path();
        counted.merge(group, 1L, Long::sum);
        if (key.listed()) {
          PlacementTable.GROUP_MEMBERS.put(store, group + "/" + binding.cluster(), new Text(""));
        }
      }
    }
    counted.forEach((group, size) -> PlacementTable.GROUP_SIZES.put(store, group, new Count(size)));
  }

  public int count(BindingGroup group, Object... values) {
    flush();
    return size(GroupKey.of(group, values));
  }

  public boolean hasAny(BindingGroup group, Object... values) {
    return count(group, values) > 0;
  }

  /** The group's first clusters, in order of name. */
  public List<String> first(int limit, BindingGroup group, Object... values) {
    GroupKey key = GroupKey.of(group, values);
    if (!key.listed()) {
      throw new IllegalArgumentException(group + " is only counted");
    }
    int wanted = Math.min(limit, count(group, values));
    return wanted <= 0 ? List.of() : members.under(key.path()).idsAfter("", wanted);
  }

  public List<String> all(BindingGroup group, Object... values) {
    return first(Integer.MAX_VALUE, group, values);
  }

  /**
   * The values that some binding has in the place after the given ones, such as the revisions
   * granted in a wave.
   */
  public List<String> values(BindingGroup group, Object... values) {
    flush();
    return sizes.under(GroupKey.of(group, values).path()).ids();
  }

  /** The lowest value of a group with one value that sorts after this one. */
  public Optional<String> valueAfter(String value, BindingGroup group) {
    flush();
    return sizes.under(group.name()).idsAfter(value, 1).stream().findFirst();
  }

  /** See {@link BindingGroup#HOLD_NUMBER}. 0 if there is none. */
  public long highestHoldNumber() {
    return valueAfter("", BindingGroup.HOLD_NUMBER)
        .map(value -> GroupKey.SORT_BASE - Long.parseLong(value))
        .orElse(0L);
  }

  /**
   * Call it before the cluster's binding, pending removal or restore hold is changed, added or
   * removed.
   */
  public void beforeChange(String cluster) {
    dirty.computeIfAbsent(cluster, this::groupsOf);
  }

  void flush() {
    dirty.forEach(
        (cluster, before) -> {
          Set<GroupKey> after = groupsOf(cluster);
          Sets.difference(before, after).forEach(key -> move(cluster, key, -1));
          Sets.difference(after, before).forEach(key -> move(cluster, key, 1));
        });
    dirty.clear();
  }

  private Set<GroupKey> groupsOf(String cluster) {
    BindingEntry entry = bindings.get(cluster);
    return entry == null
        ? Set.of()
        : GroupKey.allOf(
            new BindingView(plugin, cluster, entry),
            removals.get(cluster),
            restoreHolds.get(cluster));
  }

  private void move(String cluster, GroupKey key, int change) {
    long size = (long) size(key) + change;
    if (size == 0) {
      sizes.remove(key.path());
    } else {
      sizes.put(key.path(), new Count(size));
    }
    if (key.listed() && change > 0) {
      members.under(key.path()).put(cluster, new Text(""));
    } else if (key.listed()) {
      members.under(key.path()).remove(cluster);
    }
  }

  private int size(GroupKey key) {
    Count size = sizes.readOnly().get(key.path());
    return size == null ? 0 : (int) size.getValue();
  }
}
