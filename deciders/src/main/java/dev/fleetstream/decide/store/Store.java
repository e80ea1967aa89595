package dev.fleetstream.decide.store;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** All the state that a deciding function has: bytes under sorted keys. */
public interface Store {
  byte @Nullable [] get(String key);

  void put(String key, byte[] value);

  void delete(String key);

  /** Up to {@code limit} keys that start with {@code prefix} and sort after {@code after}. */
  List<String> keys(String prefix, String after, int limit);
}
