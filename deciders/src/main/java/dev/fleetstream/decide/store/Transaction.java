package dev.fleetstream.decide.store;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.TreeSet;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * One step's view of the store. Each key yields one object. If the step has opened it for writing,
 * it may be changed in place, and is written at the end if it differs. A step that fails has
 * written nothing.
 */
public final class Transaction {
  private static final class Entry {
    final byte @Nullable [] stored;
    @Nullable SpecificRecordBase value;
    boolean open;

    Entry(byte @Nullable [] stored, @Nullable SpecificRecordBase value) {
      this.stored = stored;
      this.value = value;
    }
  }

  /**
   * Differs from every value. A write costs less than finding out whether it is needed; a tombstone
   * does not.
   */
  private static final byte[] UNREAD = {};

  private final Store store;
  private final NavigableMap<String, Entry> entries = new TreeMap<>();

  public Transaction(Store store) {
    this.store = store;
  }

  <T extends SpecificRecordBase> @Nullable T read(String key, Class<T> type) {
    return type.cast(entry(key, type).value);
  }

  <T extends SpecificRecordBase> @Nullable T open(String key, Class<T> type) {
    Entry entry = entry(key, type);
    entry.open = true;
    return type.cast(entry.value);
  }

  private Entry entry(String key, Class<? extends SpecificRecordBase> type) {
    Entry entry = entries.get(key);
    if (entry == null) {
      byte[] stored = read(key);
      try {
        entry = new Entry(stored, stored == null ? null : StateCodec.decode(type, stored));
      } catch (IOException | RuntimeException e) {
        throw new StoreFailure(key, e);
      }
      entries.put(key, entry);
    }
    return entry;
  }

  void set(String key, @Nullable SpecificRecordBase value) {
    Entry entry =
        entries.computeIfAbsent(key, unseen -> new Entry(value == null ? read(key) : UNREAD, null));
    entry.value = value;
    entry.open = true;
  }

  List<String> keys(String prefix, String after, int limit) {
    TreeSet<String> keys = new TreeSet<>();
    Set<String> removed = new HashSet<>();
    for (Map.Entry<String, Entry> entry : from(entries, prefix, after).entrySet()) {
      if (keys.size() == limit || !entry.getKey().startsWith(prefix)) {
        break;
      }
      (entry.getValue().value == null ? removed : keys).add(entry.getKey());
    }
    try {
      keys.addAll(
          store.keys(
              prefix, after, (int) Math.min(Integer.MAX_VALUE, (long) limit + removed.size())));
    } catch (RuntimeException e) {
      throw new StoreFailure(prefix, e);
    }
    return keys.stream().filter(key -> !removed.contains(key)).limit(limit).toList();
  }

  /** Encodes all changes first, so that the returned action fails only if the store does. */
  public Runnable prepareCommit() {
    List<Runnable> writes = new ArrayList<>();
    entries.forEach(
        (key, entry) -> {
          if (!entry.open) {
            assert isUnchanged(entry) : key + " was changed without being opened for writing";
            return;
          }
          byte[] bytes = entry.value == null ? null : StateCodec.encode(entry.value);
          if (!Arrays.equals(bytes, entry.stored)) {
            writes.add(bytes == null ? () -> store.delete(key) : () -> store.put(key, bytes));
          }
        });
    return () -> writes.forEach(Runnable::run);
  }

  /** Decodes it again, as an earlier release may have encoded it. */
  private static boolean isUnchanged(Entry entry) {
    try {
      return entry.value == null
          || entry.stored == null
          || Arrays.equals(StateCodec.encode(entry.value), entry.stored)
          || entry.value.equals(StateCodec.decode(entry.value.getClass(), entry.stored));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private byte @Nullable [] read(String key) {
    try {
      return store.get(key);
    } catch (RuntimeException e) {
      throw new StoreFailure(key, e);
    }
  }

  static <V> SortedMap<String, V> from(NavigableMap<String, V> map, String prefix, String after) {
    return after.compareTo(prefix) < 0 ? map.tailMap(prefix, true) : map.tailMap(after, false);
  }
}
