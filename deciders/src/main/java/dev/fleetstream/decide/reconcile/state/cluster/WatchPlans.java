package dev.fleetstream.decide.reconcile.state.cluster;

import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.ClusterState;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.wire.Topic;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;

/**
 * Tells the event source what to watch on the cluster. Make it before the step changes anything.
 */
public final class WatchPlans {
  private static final String OURS = WellKnownKeys.MANAGED + "=true";

  private final ClusterTables tables;
  private final List<Object> inputsAtStart;
  private final Set<String> kindsAtStart;

  public WatchPlans(ClusterTables tables) {
    this.tables = tables;
    this.inputsAtStart = inputs();
    this.kindsAtStart = kinds();
  }

  /** Whether the step has changed which kinds are watched for owned objects. */
  public boolean haveKindsChanged() {
    return !kindsAtStart.equals(tables.state.getScopes().keySet());
  }

  public void publishIfChanged() {
    if (!inputs().equals(inputsAtStart)) {
      publish();
    }
  }

  public void publish() {
    ClusterState state = tables.state;
    List<WatchScope> scopes = new ArrayList<>();
    for (String api : new TreeSet<>(kinds())) {
      int slash = api.lastIndexOf('/');
      scopes.add(
          new WatchScope(
              api.substring(0, slash), api.substring(slash + 1), OURS, null, null, null));
    }
    scopes.addAll(targetScopes());
    scopes.addAll(state.getObserved());
    scopes.addAll(StorageClasses.scopes(state));
    tables.step.emit(
        Topic.WATCHES,
        tables.name(),
        new WatchPlan(state.getConnection(), scopes, state.getEpoch(), state.getIncarnation()));
  }

  private List<Object> inputs() {
    return List.of(
        tables.state.getConnection(),
        tables.state.getEpoch(),
        tables.state.getIncarnation(),
        kinds(),
        targetScopes());
  }

  private Set<String> kinds() {
    return Set.copyOf(tables.state.getScopes().keySet());
  }

  private List<WatchScope> targetScopes() {
    return tables.state.getHooks().getTargetScopes().stream().map(TargetScope::getWatch).toList();
  }
}
