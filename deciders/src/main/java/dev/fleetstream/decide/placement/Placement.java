package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.Restart;
import dev.fleetstream.avro.Tick;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.core.Decider;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.hub.HubFreshness;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.Store;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Map;
import java.util.Set;
import java.util.function.Predicate;
import java.util.function.ToIntFunction;

/** Decides on the records of the hub topic. {@link PlacementStep} has the steps. */
public final class Placement implements Decider<HubEvent> {

  private final ToIntFunction<String> partitioner;
  private final Predicate<StoredPlugin> gatesOpen;
  private final Expressions expressions = new Expressions();

  /**
   * Makes the function for one topology.
   *
   * @param partitioner gives a cluster's partition of the events topic, as content is sent to each
   *     only once
   */
  public Placement(ToIntFunction<String> partitioner) {
    this(partitioner, plugin -> false);
  }

  private Placement(ToIntFunction<String> partitioner, Predicate<StoredPlugin> gatesOpen) {
    this.partitioner = partitioner;
    this.gatesOpen = gatesOpen;
  }

  /**
   * For a plan: new rollouts go on as though each approval were given and each soak were over.
   *
   * @param known see {@link FleetView#rollouts}
   */
  public static Placement withOpenGates(
      ToIntFunction<String> partitioner, Map<String, String> known) {
    return new Placement(
        partitioner, plugin -> !plugin.rolloutId().equals(known.get(plugin.name())));
  }

  @Override
  public String name() {
    return "placement";
  }

  @Override
  public Class<HubEvent> eventType() {
    return HubEvent.class;
  }

  @Override
  public Topic topic() {
    return Topic.HUB;
  }

  @Override
  public String subject(String key) {
    return Topic.HUB_KEY;
  }

  @Override
  public HubEvent tick(long due) {
    return HubEvent.newBuilder().setTick(new Tick(due)).build();
  }

  @Override
  public HubEvent restart(boolean inputLost) {
    return HubEvent.newBuilder().setRestart(new Restart(inputLost)).build();
  }

  @Override
  public Set<String> indexTables() {
    return PlacementTable.INDEXES;
  }

  @Override
  public void fillIndexes(Store store) {
    BindingIndex.fill(store);
  }

  @Override
  public void recover(Step step) {
    new HubFreshness(step).recordsLost();
  }

  @Override
  public void decide(Step step, HubEvent event) {
    new PlacementStep(step, partitioner, expressions, gatesOpen).decide(event);
  }
}
