package dev.fleetstream.reconciler.store;

import dev.fleetstream.decide.store.Store;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BiPredicate;
import java.util.function.Consumer;
import org.apache.kafka.streams.KeyValue;
import org.apache.kafka.streams.state.KeyValueIterator;
import org.apache.kafka.streams.state.KeyValueStore;
import org.jspecify.annotations.Nullable;

/** A Kafka Streams state store, as a decider sees it. */
final class StreamsStore implements Store {
  private final KeyValueStore<String, byte[]> store;

  private final Consumer<String> onWrite;

  StreamsStore(KeyValueStore<String, byte[]> store, Consumer<String> onWrite) {
    this.store = store;
    this.onWrite = onWrite;
  }

  @Override
  public byte @Nullable [] get(String key) {
    return store.get(key);
  }

  @Override
  public void put(String key, byte[] value) {
    store.put(key, value);
    onWrite.accept(key);
  }

  @Override
  public void delete(String key) {
    store.put(key, null);
    onWrite.accept(key);
  }

  /**
   * Passes on the entries after a key, in order, until the visitor returns false. Returns whether
   * the scan reached the end.
   */
  boolean scan(String after, BiPredicate<String, byte[]> visitor) {
    try (KeyValueIterator<String, byte[]> entries = store.range(after, null)) {
      while (entries.hasNext()) {
        KeyValue<String, byte[]> entry = entries.next();
        if (!entry.key.equals(after) && !visitor.test(entry.key, entry.value)) {
          return false;
        }
      }
    }
    return true;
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
