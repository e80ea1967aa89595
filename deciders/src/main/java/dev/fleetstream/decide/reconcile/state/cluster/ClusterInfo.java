package dev.fleetstream.decide.reconcile.state.cluster;

import com.google.common.collect.Sets;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.ClusterFacts;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.ClusterState;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ServedApis;
import dev.fleetstream.schemas.resource.ClusterSpec;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * What is known of the cluster as a whole: how to reach it, what it serves, and what is watched
 * there.
 */
public record ClusterInfo(ClusterTables tables) {
  /** The cluster joins the fleet, or is reached or observed in another way. */
  public static ClusterTables join(Step step, Connection connection, List<WatchScope> observed) {
    ClusterState state =
        ClusterTables.clusters(step)
            .getOrCreate(
                step.subject(),
                () ->
                    ClusterState.newBuilder()
                        .setConnection(connection)
                        .setIncarnation(step.position().getOffset() + 1)
                        .setMigrated(true)
                        .build());
    state.setConnection(connection);
    state.setObserved(observed);
    return new ClusterTables(step, state);
  }

  /** 0.1.0 had a type of connection of its own for a cluster with an agent. */
  public void migrateConnection() {
    if (state().getConnection().getType() == ConnectionType.Agent) {
      state().setConnection(ClusterSpec.SecretKey.madeFor(tables.name()).asRecord());
    }
  }

  public void markMigrated() {
    state().setMigrated(true);
  }

  /** A watcher has taken the cluster, and will list it. */
  public void startEpoch() {
    state().setEpoch(tables.step.position().getOffset());
    state().setIncomplete(false);
  }

  /** The record that started this epoch may have become a dead letter. */
  public void followEpoch(@Nullable Long epoch) {
    if (epoch != null
        && epoch > state().getEpoch()
        && epoch <= tables.step.position().getOffset()) {
      state().setEpoch(epoch);
    }
  }

  /** A record has become a dead letter, so the lists of this epoch may lack an item. */
  public void markIncomplete() {
    state().setIncomplete(true);
  }

  /** Has the watcher start a new epoch. */
  public void relist() {
    state().setIncarnation(tables.step.position().getOffset() + 1);
  }

  public void unreachable(String why) {
    state().setUnreachable(why);
  }

  public void reached(String identity, @Nullable String version) {
    state().setUnreachable(null);
    state().setIdentity(identity);
    state().setVersion(version);
  }

  public void cleared(Clearance clearance) {
    state().setClearance(clearance);
  }

  /** Counts an object in or out of those for which its kind is watched. */
  public void watch(ObjectRef ref, int more) {
    String api = Identity.api(ref);
    if (state()
            .getScopes()
            .merge(api, more, (old, change) -> old + change == 0 ? null : old + change)
        == null) {
      state().getWatchFailures().remove(api);
    }
  }

  public void watchFailed(String api, String why) {
    if (state().getScopes().containsKey(api)) {
      state().getWatchFailures().put(api, why);
      tables.markAllPluginsDirty();
    }
  }

  public void watchRecovered(String api) {
    if (state().getWatchFailures().remove(api) != null) {
      tables.markAllPluginsDirty();
    }
  }

  /**
   * Takes in a discovery. A group whose discovery failed stays as it was.
   *
   * @param unserved is told of each API that has gone, before it is removed
   * @return the APIs that came, went or changed
   */
  public Set<String> storeApis(ClusterFacts facts, Consumer<ApiResource> unserved) {
    Set<String> changed = new HashSet<>();
    Set<String> missing = new TreeSet<>(tables.apis.ids());
    for (ApiResource api : facts.getApis()) {
      String key = Identity.api(api.getApiVersion(), api.getKind());
      missing.remove(key);
      ApiResource known = tables.apis.get(key);
      if (!api.equals(known)) {
        tables.apis.put(key, api);
      }
      // No render depends on the other fields.
      if (known == null
          || known.getNamespaced() != api.getNamespaced()
          || !known.getResource().equals(api.getResource())) {
        changed.add(key);
      }
    }
    for (String key : missing) {
      if (!facts.getFailedApiVersions().contains(tables.apis.require(key).getApiVersion())) {
        unserved.accept(tables.apis.require(key));
        tables.apis.remove(key);
        changed.add(key);
      }
    }
    Set<String> others = new TreeSet<>(facts.getOtherApis());
    state().getOtherApis().stream()
        .filter(
            api ->
                facts.getFailedApiVersions().stream()
                    .anyMatch(failed -> (api + "/").startsWith(failed + "/")))
        .forEach(others::add);
    changed.addAll(Sets.symmetricDifference(others, Set.copyOf(state().getOtherApis())));
    state().setOtherApis(List.copyOf(others));
    return changed;
  }

  /** For placement. */
  public ClusterReport report() {
    ClusterState state = state();
    return new ClusterReport(
        state.getUnreachable() == null,
        state.getUnreachable(),
        state.getVersion(),
        watchable(),
        state.getIdentity(),
        state.getOtherApis());
  }

  /** As expressions see them in cluster.apis. */
  public List<String> servedApis() {
    return ServedApis.all(watchable(), state().getOtherApis());
  }

  private List<String> watchable() {
    SortedSet<String> names = new TreeSet<>();
    for (String key : tables.apis.ids()) {
      names.add(key);
      names.add(key.substring(0, key.lastIndexOf('/')));
    }
    return List.copyOf(names);
  }

  private ClusterState state() {
    return tables.state;
  }
}
