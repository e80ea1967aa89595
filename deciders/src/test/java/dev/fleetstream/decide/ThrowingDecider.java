package dev.fleetstream.decide;

import dev.fleetstream.avro.Position;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Set;
import org.apache.avro.specific.SpecificRecordBase;

/**
 * A deciding function with a bug: it throws on some records, after it has done all its work on
 * them.
 */
record ThrowingDecider<E extends SpecificRecordBase>(Decider<E> decider, Set<Position> poisoned)
    implements Decider<E> {
  @Override
  public String name() {
    return decider.name();
  }

  @Override
  public Class<E> eventType() {
    return decider.eventType();
  }

  @Override
  public Topic topic() {
    return decider.topic();
  }

  @Override
  public String subject(String key) {
    return decider.subject(key);
  }

  @Override
  public E tick(long due) {
    return decider.tick(due);
  }

  @Override
  public E restart(boolean inputLost) {
    return decider.restart(inputLost);
  }

  @Override
  public void decide(Step step, E event) {
    decider.decide(step, event);
    if (poisoned.contains(step.position())) {
      throw new IllegalStateException("a bug");
    }
  }

  @Override
  public void recover(Step step) {
    decider.recover(step);
  }

  @Override
  public Set<String> indexTables() {
    return decider.indexTables();
  }

  @Override
  public void fillIndexes(Store store) {
    decider.fillIndexes(store);
  }
}
