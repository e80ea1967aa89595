package dev.fleetstream.decide.store;

import java.util.function.Supplier;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/** Opens records for writing: each that it returns may be changed in place until the step ends. */
public final class Table<T extends SpecificRecordBase> extends TableView<T> {
  public Table(Transaction transaction, String prefix, Class<T> type) {
    super(transaction, prefix, type);
  }

  /** For looking at a store between steps. Changes made to it are lost. */
  public static <T extends SpecificRecordBase> Table<T> in(
      Store store, String name, Class<T> type) {
    return new Table<>(new Transaction(store), name + "/", type);
  }

  public TableView<T> readOnly() {
    return new TableView<>(transaction, prefix, type);
  }

  @Override
  public @Nullable T get(String id) {
    return transaction.open(prefix + id, type);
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

  @Override
  public Table<T> under(String name) {
    return new Table<>(transaction, prefix + name + "/", type);
  }

  public void clear() {
    ids().forEach(this::remove);
  }
}
