package dev.fleetstream.decide.store;

import static java.util.Objects.requireNonNull;

import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;
import org.apache.avro.specific.SpecificRecordBase;
import org.jspecify.annotations.Nullable;

/**
 * Reads the records of one type under one prefix of the store. What is only read costs nothing when
 * the step commits, and must not be changed: open it through a {@link Table} for that.
 */
public sealed class TableView<T extends SpecificRecordBase> permits Table, ValueTable {
  final Transaction transaction;
  final String prefix;
  final Class<T> type;

  TableView(Transaction transaction, String prefix, Class<T> type) {
    this.transaction = transaction;
    this.prefix = prefix;
    this.type = type;
  }

  /** For looking at a store between steps. */
  public static <T extends SpecificRecordBase> TableView<T> in(
      Store store, String name, Class<T> type) {
    return new TableView<>(new Transaction(store), name + "/", type);
  }

  /**
   * Passes on each record of a table with its id, between steps. It keeps few of them in memory at
   * a time.
   */
  public static <T extends SpecificRecordBase> void scan(
      Store store, String name, Class<T> type, BiConsumer<String, T> visitor) {
    for (String after = ""; ; ) {
      TableView<T> table = in(store, name, type);
      List<String> ids = table.idsAfter(after, 1_000);
      if (ids.isEmpty()) {
        return;
      }
      ids.forEach(id -> visitor.accept(id, table.require(id)));
      after = ids.get(ids.size() - 1);
    }
  }

  public @Nullable T get(String id) {
    return transaction.read(prefix + id, type);
  }

  /** For an id that an index or another record vouches for. */
  public final T require(String id) {
    return requireNonNull(get(id), () -> "the store lacks " + prefix + id);
  }

  /** The part of this table whose ids start with the name and a slash. */
  public TableView<T> under(String name) {
    return new TableView<>(transaction, prefix + name + "/", type);
  }

  public final List<String> ids() {
    return idsAfter("", Integer.MAX_VALUE);
  }

  public final Optional<String> first() {
    return idsAfter("", 1).stream().findFirst();
  }

  public final List<String> idsAfter(String after, int limit) {
    return transaction.keys(prefix, prefix + after, limit).stream()
        .map(key -> key.substring(prefix.length()))
        .toList();
  }
}
