package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.store.StateCodec;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.decide.store.Table;
import dev.fleetstream.decide.store.TableView;
import dev.fleetstream.decide.store.ValueTable;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Finds and counts each plugin's objects by condition. The two index tables follow from the
 * objects' own records, so they are kept out of the changelog and rebuilt at a start.
 */
public final class ConditionIndex {
  /** Both are by plugin, then condition, then object. */
  public static final String OF_CLAIMS = "slot";

  public static final String OF_HOOKS = "hook-condition";

  private static final Text PRESENT = new Text("");

  private final ValueTable<Text> ofClaims;
  private final ValueTable<Text> ofHooks;
  private final ValueTable<Text> hookMessages;
  private final Table<Installation> installations;
  private final DirtyItems dirty;

  ConditionIndex(
      ValueTable<Text> ofClaims,
      ValueTable<Text> ofHooks,
      ValueTable<Text> hookMessages,
      Table<Installation> installations,
      DirtyItems dirty) {
    this.ofClaims = ofClaims;
    this.ofHooks = ofHooks;
    this.hookMessages = hookMessages;
    this.installations = installations;
    this.dirty = dirty;
  }

  /** All objects on which the plugin has a claim, dropped or not. */
  public SortedSet<String> objectsOf(String plugin) {
    return ofClaims.under(plugin).ids().stream()
        .map(entry -> entry.substring(entry.indexOf('/') + 1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  public List<String> objectsWith(String plugin, ObjectCondition condition) {
    return objectsWith(plugin, condition, Integer.MAX_VALUE);
  }

  public List<String> objectsWith(String plugin, ObjectCondition condition, int limit) {
    int count = Math.min(limit, condition.countIn(installations.readOnly().require(plugin)));
    return count <= 0
        ? List.of()
        : (condition.ofHook() ? ofHooks : ofClaims).under(condition.of(plugin)).idsAfter("", count);
  }

  /** The objects that the plugin has dropped, and that are still to be deleted. */
  public List<String> droppedBy(String plugin) {
    return IntStream.range(Rank.FIRST_DELETE, Rank.COUNT)
        .boxed()
        .flatMap(
            rank ->
                Stream.of(
                    ObjectCondition.leaving(rank),
                    ObjectCondition.queued(rank),
                    ObjectCondition.running(rank)))
        .flatMap(condition -> objectsWith(plugin, condition).stream())
        .toList();
  }

  /** What a hooked object's condition is about. */
  public String message(String plugin, ObjectCondition condition, String id) {
    return hookMessages.under(condition.of(plugin)).require(id).getValue();
  }

  /** Replaces the conditions of one plugin's claim, given by their names. */
  public void moveClaim(String id, String plugin, List<String> old, List<String> next) {
    move(
        ofClaims,
        id,
        old.stream().map(name -> plugin + "/" + name).toList(),
        next.stream().map(name -> plugin + "/" + name).toList());
  }

  /**
   * Replaces a hooked object's conditions.
   *
   * @param next a message, which may be empty, for each key from {@link ObjectCondition#of}
   */
  void moveHooked(String id, List<String> old, Map<String, String> next) {
    move(ofHooks, id, old, next.keySet());
    old.forEach(key -> hookMessages.under(key).remove(id));
    next.forEach(
        (key, message) -> {
          if (!message.isEmpty()) {
            hookMessages.under(key).put(id, new Text(message));
          }
        });
  }

  /** Fills both index tables of a store in which they are empty. */
  public static void rebuild(Store store) {
    byte[] present = StateCodec.encode(PRESENT);
    TableView.scan(
        store,
        ClusterTables.OBJECTS,
        TrackedObject.class,
        (key, object) -> {
          for (PluginClaim claim : object.getClaims()) {
            claim
                .getConditions()
                .forEach(
                    name ->
                        store.put(entry(OF_CLAIMS, key, claim.getPlugin() + "/" + name), present));
          }
          object
              .getHookConditions()
              .forEach(each -> store.put(entry(OF_HOOKS, key, each), present));
        });
    TableView.scan(
        store,
        ClusterTables.TARGETS,
        HookTarget.class,
        (key, target) ->
            target
                .getHookConditions()
                .forEach(each -> store.put(entry(OF_HOOKS, key, each), present)));
  }

  private static String entry(String table, String clusterAndId, String condition) {
    int slash = clusterAndId.indexOf('/');
    return table
        + "/"
        + clusterAndId.substring(0, slash)
        + "/"
        + condition
        + clusterAndId.substring(slash);
  }

  private void move(
      ValueTable<Text> index, String id, Collection<String> old, Collection<String> next) {
    for (String key : old) {
      dirty.plugin(ObjectCondition.pluginIn(key));
      if (!next.contains(key)) {
        index.under(key).remove(id);
        count(key, -1);
      }
    }
    for (String key : next) {
      dirty.plugin(ObjectCondition.pluginIn(key));
      if (!old.contains(key)) {
        index.under(key).put(id, PRESENT);
        count(key, 1);
      }
    }
  }

  private void count(String key, int more) {
    String plugin = ObjectCondition.pluginIn(key);
    installations
        .require(plugin)
        .getConditionCounts()
        .merge(
            key.substring(plugin.length() + 1),
            more,
            (old, change) -> old + change == 0 ? null : old + change);
  }
}
