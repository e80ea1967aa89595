package dev.fleetstream.decide.store;

import org.apache.avro.specific.SpecificRecordBase;

/** Records that are replaced whole and never changed in place, so reading one costs no write. */
public final class ValueTable<T extends SpecificRecordBase> extends TableView<T> {
  private final Table<T> table;

  public ValueTable(Table<T> table) {
    super(table.transaction, table.prefix, table.type);
    this.table = table;
  }

  public void put(String id, T value) {
    table.put(id, value);
  }

  public void remove(String id) {
    table.remove(id);
  }

  public void clear() {
    table.clear();
  }

  @Override
  public ValueTable<T> under(String name) {
    return new ValueTable<>(table.under(name));
  }
}
