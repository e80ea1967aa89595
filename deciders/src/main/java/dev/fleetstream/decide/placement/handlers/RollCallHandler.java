package dev.fleetstream.decide.placement.handlers;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.RollCall;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.ClusterEvents;
import dev.fleetstream.decide.placement.store.PlacementCounter;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import java.util.Optional;

/**
 * A roll call asks whether a cluster has been sent every plugin that belongs on it. Only then can
 * reconcile say that no plugin wants an object. Without an answer, it asks again.
 */
public record RollCallHandler(Step step, PluginStore plugins, BindingStore bindings) {

  public void requested(StoredCluster cluster, RollCall call) {
    Optional<Conclusion> obstacle =
        PlacementCounter.PLUGINS_LISTED.get(step) == 0
            ? Optional.of(PlacementReason.PluginsNotListed.with())
            : plugins.all().stream()
                .filter(plugin -> mayStillCome(plugin, cluster))
                .findFirst()
                .map(plugin -> PlacementReason.PluginMayStillCome.with(plugin.name()));
    if (obstacle.isEmpty()) {
      ClusterEvents.send(step, cluster.name(), ClusterEvent.newBuilder().setRollCall(call));
    }
    step.note(obstacle.orElse(PlacementReason.AllPluginsSent.with()), cluster.name(), null, null);
  }

  private boolean mayStillCome(StoredPlugin plugin, StoredCluster cluster) {
    Binding binding = bindings.find(plugin.name(), cluster.name());
    boolean waits =
        binding != null
            && binding.entry().getObstacleState() != null
            && (!binding.isOnCluster() || binding.entry().getRemoving());
    return !plugin.isTerminating() && (waits || plugin.isFanningOut());
  }
}
