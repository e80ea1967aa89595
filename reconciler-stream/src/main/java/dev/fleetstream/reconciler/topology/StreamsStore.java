package dev.fleetstream.reconciler.topology;

import dev.fleetstream.reconciler.core.Store;
import java.util.ArrayList;
import java.util.List;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** A Kafka Streams state store, as the deciding functions see it. */
final class StreamsStore implements Store {
  private final KeyValueStore<String, byte[]> store;

  StreamsStore(KeyValueStore<String, byte[]> store) {
    this.store = store;
  }

  @Override
  public byte @Nullable [] get(String key) {
    return store.get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    store.put(key, value);
  }

  @Override
  public void delete(String key) {
    store.put(key, null);
  }

  @Override
  public List<String> keys(String prefix, String after, int limit) {
    // Every prefix ends in a slash, and "0" is the character after it.
    String end = prefix.substring(0, prefix.length() - 1) + "0";
    List<String> keys = new ArrayList<>();
    try (KeyValueIterator<String, byte[]> entries = store.range(after, end)) {
      while (keys.size() < limit && entries.hasNext()) {
        String key = entries.next().key;
        if (key.startsWith(prefix) && !key.equals(after)) {
          keys.add(key);
        }
      }
    }
    return keys;
  }
}
