package dev.fleetstream.reconciler.store;

import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.wire.DataVersion;
import java.util.Arrays;

/**
 * Keeps an earlier release away from a store that a later one has written. The input does not show
 * that, as the later release may so far have decided only records of the earlier.
 */
public final class StoreVersion {
  private final Store store;
  private boolean marked;

  /** Throws if the store is a later release's. */
  public StoreVersion(Store store, String name) {
    this.store = store;
    byte[] stored = store.get(TopologyKeys.DATA_VERSION);
    DataVersion.requireKnown(stored, "the state store " + name);
    this.marked = Arrays.equals(stored, DataVersion.stamp());
  }

  /** Call it before the first write, so that both commit together. */
  public void mark() {
    if (!marked) {
      store.put(TopologyKeys.DATA_VERSION, DataVersion.stamp());
      marked = true;
    }
  }
}
