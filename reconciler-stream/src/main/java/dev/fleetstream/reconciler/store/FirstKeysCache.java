package dev.fleetstream.reconciler.store;

import com.google.common.cache.CacheBuilder;
import dev.fleetstream.decide.store.Store;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Remembers the first keys under the prefixes in use. Most listings ask for the head of a queue,
 * and to find it RocksDB steps over every entry that has left the queue since its last compaction.
 * All writes have to pass through here.
 */
public final class FirstKeysCache implements Store {
  private final Store store;
  private final int batch;
  private final Map<String, Head> heads;

  /** Holds up to two batches of keys for each of so many prefixes. */
  public FirstKeysCache(Store store, int prefixes, int batch) {
    this.store = store;
    this.batch = batch;
    this.heads =
        CacheBuilder.newBuilder()
            .concurrencyLevel(1)
            .maximumSize(prefixes)
            .<String, Head>build()
            .asMap();
  }

  /**
   * Answers from the cache for a table in which the cluster has nothing, as many reads are of such
   * a table.
   */
  @Override
  public byte @Nullable [] get(String key) {
    String table = key.substring(0, key.indexOf('/', key.indexOf('/') + 1) + 1);
    Head head = heads.get(table);
    if (head != null && head.covers(key) && !head.keys.contains(key)) {
      return null;
    }
    byte[] value = store.get(key);
    if (value == null && head == null && !table.isEmpty()) {
      filled(table);
    }
    return value;
  }

  @Override
  public void put(String key, byte[] value) {
    store.put(key, value);
    forHeadsOf(key, head -> head.add(key));
  }

  @Override
  public void delete(String key) {
    store.delete(key);
    forHeadsOf(key, head -> head.keys.remove(key));
  }

  @Override
  public List<String> keys(String prefix, String after, int limit) {
    Head head = filled(prefix);
    List<String> known = head.keys.tailSet(after, false).stream().limit(limit).toList();
    return head.last == null || known.size() == limit ? known : store.keys(prefix, after, limit);
  }

  private Head filled(String prefix) {
    Head head = heads.computeIfAbsent(prefix, Head::new);
    if (head.last != null && head.keys.size() <= batch / 2) {
      List<String> more = store.keys(prefix, head.last, batch);
      head.keys.addAll(more);
      head.last = more.size() < batch ? null : more.get(batch - 1);
    }
    return head;
  }

  private void forHeadsOf(String key, Consumer<Head> change) {
    for (int slash = key.indexOf('/'); slash >= 0; slash = key.indexOf('/', slash + 1)) {
      Head head = heads.get(key.substring(0, slash + 1));
      if (head != null && head.covers(key)) {
        change.accept(head);
      }
    }
  }

  /** RocksDB's order, that of UTF-8. A String's own differs for what lies beyond U+FFFF. */
  static int compare(String one, String other) {
    for (int i = 0; i < one.length() && i < other.length(); i++) {
      if (one.charAt(i) != other.charAt(i)) {
        return one.codePointAt(i) - other.codePointAt(i);
      }
    }
    return one.length() - other.length();
  }

  private final class Head {
    final NavigableSet<String> keys = new TreeSet<>(FirstKeysCache::compare);
    private final String prefix;

    /** Every key up to this one is known. Null if all are. */
    @Nullable String last;

    Head(String prefix) {
      this.prefix = prefix;
      this.last = prefix;
    }

    /** No listing has a key that is the prefix itself. */
    boolean covers(String key) {
      return key.length() > prefix.length() && (last == null || compare(key, last) <= 0);
    }

    void add(String key) {
      if (keys.add(key) && keys.size() > 2 * batch) {
        keys.pollLast();
        last = keys.last();
      }
    }
  }
}
