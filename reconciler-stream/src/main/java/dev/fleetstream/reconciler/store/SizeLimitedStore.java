package dev.fleetstream.reconciler.store;

import dev.fleetstream.decide.store.Store;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Holds a step's writes back until all are known to fit in the changelog. Kafka would refuse a
 * larger entry after every restart.
 */
public final class SizeLimitedStore implements Store {
  /** None of the step's writes has been made. */
  public static final class EntryTooLargeException extends RuntimeException {
    private static final long serialVersionUID = 1;

    EntryTooLargeException(String message) {
      super(message);
    }
  }

  private final Store store;
  private final int maxBytes;
  private final List<Runnable> writes = new ArrayList<>();

  public SizeLimitedStore(Store store, int maxBytes) {
    this.store = store;
    this.maxBytes = maxBytes;
  }

  @Override
  public byte @Nullable [] get(String key) {
    flush();
    return store.get(key);
  }

  @Override
  public List<String> keys(String prefix, String after, int limit) {
    flush();
    return store.keys(prefix, after, limit);
  }

  @Override
  public void put(String key, byte[] value) {
    if (key.length() + value.length > maxBytes) {
      writes.clear();
      throw new EntryTooLargeException(
          "the state %s would take %d bytes, and a record holds %d. Make the object or plugin smaller."
              .formatted(key, value.length, maxBytes));
    }
    writes.add(() -> store.put(key, value));
  }

  @Override
  public void delete(String key) {
    writes.add(() -> store.delete(key));
  }

  public void flush() {
    writes.forEach(Runnable::run);
    writes.clear();
  }
}
