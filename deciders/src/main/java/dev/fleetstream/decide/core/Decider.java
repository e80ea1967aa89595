package dev.fleetstream.decide.core;

import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Set;
import org.apache.avro.specific.SpecificRecordBase;

/** One half of the topology: a pure function of the store and one record. */
public interface Decider<E extends SpecificRecordBase> {
  /** Names the half, in dead letters and in the topology. */
  String name();

  Class<E> eventType();

  /** The topic that it reads, and on which its ticks return to it. */
  Topic topic();

  /** The key of the decision, of the timers and of the ticks that belong to a record's key. */
  String subject(String key);

  E tick(long due);

  /** What the topology writes to each partition when it starts on it. */
  E restart(boolean inputLost);

  void decide(Step step, E event);

  /** The step's record has been set aside. Sees to it that what the record told is told again. */
  void recover(Step step);

  /**
   * The tables whose entries follow from the others. They need not be stored, as {@link
   * #fillIndexes} makes them anew.
   */
  Set<String> indexTables();

  /** For a store in which those tables are empty. */
  void fillIndexes(Store store);
}
