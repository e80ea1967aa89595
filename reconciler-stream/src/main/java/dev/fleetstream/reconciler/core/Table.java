package dev.fleetstream.reconciler.core;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** The records of one type under one prefix of the store. Changes made to them are kept. */
public final class Table<T extends SpecificRecordBase> {
  private final Transaction transaction;
  private final String prefix;
  private final Class<T> type;

  Table(Transaction transaction, String prefix, Class<T> type) {
    this.transaction = transaction;
    this.prefix = prefix;
    this.type = type;
  }

  /** A table for looking at a store between steps. Changes made to it are lost. */
  public static <T extends SpecificRecordBase> Table<T> in(
      Store store, String name, Class<T> type) {
    return new Table<>(new Transaction(store), name + "/", type);
  }

  public @Nullable T get(String id) {
    return transaction.get(prefix + id, type);
  }

  /** For an id that an index or another record vouches for. */
  public T require(String id) {
    return requireNonNull(get(id), () -> "the store lacks " + prefix + id);
  }

  public T getOrCreate(String id, Supplier<T> initial) {
    T value = get(id);
    if (value == null) {
      value = initial.get();
      put(id, value);
    }
    return value;
  }

  public void put(String id, T value) {
    transaction.set(prefix + id, value);
  }

  public void remove(String id) {
    transaction.set(prefix + id, null);
  }

  /** The part of this table whose ids start with the name and a slash. */
  public Table<T> under(String name) {
    return new Table<>(transaction, prefix + name + "/", type);
  }

  public List<String> ids() {
    return idsAfter("", Integer.MAX_VALUE);
  }

  public Optional<String> first() {
    return idsAfter("", 1).stream().findFirst();
  }

  public List<String> idsAfter(String after, int limit) {
    return transaction.keys(prefix, prefix + after, limit).stream()
        .map(key -> key.substring(prefix.length()))
        .toList();
  }

  public void clear() {
    ids().forEach(this::remove);
  }
}
