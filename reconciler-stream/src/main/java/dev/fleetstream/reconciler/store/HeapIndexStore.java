package dev.fleetstream.reconciler.store;

import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.store.MemoryStore;
import dev.fleetstream.decide.store.Store;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Keeps a decider's index tables on the heap, and its other tables in the store that has a
 * changelog. No transaction covers the heap, so make a new one whenever that store has been
 * restored.
 */
public final class HeapIndexStore implements Store {
  private final Store logged;
  private final Store indexes = new MemoryStore();
  private final List<String> prefixes;

  private HeapIndexStore(Store logged, List<String> prefixes) {
    this.logged = logged;
    this.prefixes = prefixes;
  }

  /** Reads all the records that the indexes follow from. */
  public static Store build(Decider<?> decider, Store logged) {
    Store store = new HeapIndexStore(logged, prefixes(decider));
    decider.fillIndexes(store);
    return store;
  }

  static List<String> prefixes(Decider<?> decider) {
    return decider.indexTables().stream().map(table -> table + "/").toList();
  }

  @Override
  public byte @Nullable [] get(String key) {
    return storeOf(key).get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    storeOf(key).put(key, value);
  }

  @Override
  public void delete(String key) {
    storeOf(key).delete(key);
  }

  @Override
  public List<String> keys(String prefix, String after, int limit) {
    return storeOf(prefix).keys(prefix, after, limit);
  }

  private Store storeOf(String key) {
    for (String prefix : prefixes) {
      if (key.startsWith(prefix)) {
        return indexes;
      }
    }
    return logged;
  }
}
