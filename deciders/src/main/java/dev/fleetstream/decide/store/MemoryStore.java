package dev.fleetstream.decide.store;

import java.util.ArrayList;
import java.util.List;
import java.util.NavigableMap;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** A store on the heap, for deciding without Kafka. */
public final class MemoryStore implements Store {
  private final NavigableMap<String, byte[]> entries = new TreeMap<>();

  /** Shares the values, which nobody changes. */
  public MemoryStore copy() {
    MemoryStore copy = new MemoryStore();
    copy.entries.putAll(entries);
    return copy;
  }

  @Override
  public byte @Nullable [] get(String key) {
    return entries.get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    entries.put(key, value);
  }

  @Override
  public void delete(String key) {
    entries.remove(key);
  }

  @Override
  public List<String> keys(String prefix, String after, int limit) {
    List<String> keys = new ArrayList<>();
    for (String key : Transaction.from(entries, prefix, after).keySet()) {
      if (keys.size() == limit || !key.startsWith(prefix)) {
        break;
      }
      keys.add(key);
    }
    return keys;
  }
}
