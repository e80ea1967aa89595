package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.RollCall;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.schemas.reason.Finding;
import java.util.Optional;

/**
 * Tells reconcile, when it asks, that a cluster has been sent every plugin that belongs on it. Only
 * then can it say that no plugin wants an object. Unanswered, it asks again.
 */
record RollCalls(Fleet fleet) {

  void pluginsListed() {
    listed().setValue(1);
  }

  void answer(String name, RollCall call) {
    ClusterEntry cluster = fleet.clusters.get(name);
    if (cluster == null) {
      fleet.step.note(Finding.Stale, "the cluster has left the fleet", name, null, null);
      return;
    }
    Optional<String> doubt = doubt(name);
    if (doubt.isEmpty()) {
      fleet.tell(name, ClusterEvent.newBuilder().setRollCall(call));
    }
    fleet.step.note(
        doubt.isEmpty() ? Finding.Reported : Finding.Deferred,
        doubt.orElse("the cluster has been sent all of its plugins"),
        name,
        null,
        null);
  }

  private Optional<String> doubt(String cluster) {
    if (listed().getValue() == 0) {
      return Optional.of("the hub's plugins have not been listed yet");
    }
    return fleet.plugins.ids().stream()
        .filter(plugin -> mayStillCome(plugin, cluster))
        .findFirst()
        .map(plugin -> "the plugin " + plugin + " may still come to the cluster");
  }

  private boolean mayStillCome(String name, String cluster) {
    PluginEntry plugin = fleet.plugins.require(name);
    Pairing pairing = fleet.pairings(name).get(cluster);
    boolean awaited =
        pairing != null
            && pairing.getObstacleState() != null
            && (pairing.getToken() == 0 || pairing.getRemoving());
    return !plugin.getLeaving() && (awaited || plugin.getCursor() != null);
  }

  private Count listed() {
    return fleet.step.counter("plugins-listed");
  }
}
