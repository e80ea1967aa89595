package dev.fleetstream.reconciler.topology;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Set;

/** Copies each record to the commands topic. */
class EchoDecider implements Decider<ClusterEvent> {
  @Override
  public String name() {
    return "echo";
  }

  @Override
  public Class<ClusterEvent> eventType() {
    return ClusterEvent.class;
  }

  @Override
  public Topic topic() {
    return Topic.EVENTS;
  }

  @Override
  public String subject(String key) {
    return key;
  }

  @Override
  public ClusterEvent tick(long due) {
    return ClusterEvent.newBuilder().setTick(new Tick(due)).build();
  }

  @Override
  public ClusterEvent restart(boolean inputLost) {
    return tick(0);
  }

  @Override
  public void decide(Step step, ClusterEvent event) {
    step.emit(Topic.COMMANDS, step.subject(), event);
  }

  @Override
  public void recover(Step step) {}

  @Override
  public Set<String> indexTables() {
    return Set.of();
  }

  @Override
  public void fillIndexes(Store store) {}
}
