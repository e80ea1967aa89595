package dev.fleetstream.reconciler.store;

import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.store.Store;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/**
 * Deletes the index entries that 0.1.0 kept in the changelog, and that nothing reads any more. It
 * works in batches, since all of them might not fit in one transaction's timeout.
 */
public final class LoggedIndexCleanup {
  private static final int BATCH = 500;

  private final Store logged;
  private final StoreVersion version;
  private final Deque<String> prefixes;

  /** The last key that was deleted. RocksDB would otherwise step over all the tombstones again. */
  private String cursor = "";

  public LoggedIndexCleanup(Decider<?> decider, Store logged, StoreVersion version) {
    this.logged = logged;
    this.version = version;
    this.prefixes = new ArrayDeque<>(HeapIndexStore.prefixes(decider));
  }

  /** Returns whether there may be more to delete. */
  public boolean deleteBatch() {
    while (!prefixes.isEmpty()) {
      String prefix = prefixes.element();
      List<String> keys = logged.keys(prefix, cursor.startsWith(prefix) ? cursor : prefix, BATCH);
      if (!keys.isEmpty()) {
        version.mark();
        keys.forEach(logged::delete);
        cursor = keys.get(keys.size() - 1);
        return true;
      }
      prefixes.remove();
    }
    return false;
  }
}
