package dev.fleetstream.decide.placement.selection;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.bindings.WithdrawalType;
import dev.fleetstream.decide.placement.hub.HubFreshness;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.PlacementTimer;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/**
 * spec.dependsOn: a plugin comes to a cluster after those that it names, and leaves before them.
 */
public final class PluginDependencies {
  /** Why a plugin cannot be installed or upgraded yet. */
  public record Unmet(InstallationState state, Conclusion why) {}

  private final Step step;
  private final HubFreshness hub;
  private final PluginStore plugins;
  private final BindingStore bindings;

  public PluginDependencies(
      Step step, HubFreshness hub, PluginStore plugins, BindingStore bindings) {
    this.step = step;
    this.hub = hub;
    this.plugins = plugins;
    this.bindings = bindings;
  }

  /**
   * Takes in a plugin's spec.dependsOn, and has the plugins that it affects placed again.
   *
   * @param cameOrWent the plugin itself is new, or has been deleted
   */
  public void update(StoredPlugin plugin, boolean cameOrWent) {
    List<String> before = plugin.entry().getDependsOn();
    plugin.refreshDependencies();
    if (cameOrWent || !before.equals(plugin.entry().getDependsOn())) {
      for (String other : plugins.names()) {
        if (before.contains(other) || path(other, plugin.name()).isPresent()) {
          plugins.require(other).startFanOut();
        }
      }
    }
  }

  /** What is wrong on every cluster: a cycle, or a dependency that the hub lacks. */
  public Optional<Unmet> invalid(String plugin) {
    return path(plugin, plugin)
        .map(
            cycle ->
                new Unmet(InstallationState.Failed, PlacementReason.DependencyCycle.with(cycle)))
        .or(
            () ->
                dependenciesOf(plugin).stream()
                    .filter(name -> plugins.find(name) == null || plugins.require(name).isDeleted())
                    .findFirst()
                    .map(
                        name ->
                            new Unmet(
                                InstallationState.Waiting,
                                PlacementReason.DependencyMissing.with(name))));
  }

  /** The first dependency that is not healthy on the cluster, or whose own upgrade comes first. */
  public Optional<Unmet> unmet(PluginOnCluster pair) {
    Binding binding = pair.binding();
    List<String> dependencies = dependenciesOf(pair.pluginName());
    boolean upgrade = binding.running() > 0 && binding.granted() > binding.running();
    for (String name : dependencies) {
      Binding other = bindings.find(name, pair.clusterName());
      if (other == null) {
        return waitingFor(PlacementReason.DependencyNotPlaced.with(name));
      }
      if (other.entry().getRemoving() || other.wasSent(WithdrawalType.HOLD)) {
        return waitingFor(PlacementReason.DependencyLeaving.with(name));
      }
      if (!other.isHealthy()) {
        return waitingFor(PlacementReason.DependencyUnhealthy.with(name));
      }
      StoredPlugin needed = plugins.require(name);
      if (upgrade && needed.entry().getProblem() != null) {
        return waitingFor(PlacementReason.DependencyNotInForce.with(name));
      }
      if (upgrade && other.sentRevision() != needed.target()) {
        return waitingFor(PlacementReason.DependencyNotUpgraded.with(name, needed.target()));
      }
    }
    return upgrade && !dependencies.isEmpty() && awaitsOtherSpecs(pair)
        ? waitingFor(PlacementReason.DependencyMayBeUpgraded.with(dependencies.get(0)))
        : Optional.empty();
  }

  /**
   * A plugin on the cluster that has to leave before this one. Those in a cycle with it do not
   * count, or none could ever go, nor do those that have only been previewed.
   */
  public Optional<String> dependent(PluginOnCluster pair) {
    return pair.cluster().boundPlugins().stream()
        .filter(
            other ->
                dependenciesOf(other).contains(pair.pluginName())
                    && path(pair.pluginName(), other).isEmpty())
        .map(other -> bindings.require(other, pair.clusterName()))
        .filter(other -> other.isOnCluster() && !other.wasSent(WithdrawalType.HAND_OVER))
        .filter(other -> !other.entry().getNeverUnpaused())
        .map(Binding::plugin)
        .findFirst();
  }

  /**
   * Specs that are applied together arrive one by one, in any order, so a new revision waits a
   * moment for the others.
   */
  private boolean awaitsOtherSpecs(PluginOnCluster pair) {
    long ready =
        pair.plugin()
            .revision(pair.binding().granted())
            .map(revision -> Instant.parse(revision.getCreated()).toEpochMilli() + Grace.MILLIS)
            .orElse(0L);
    if (ready > step.now()) {
      step.timers().set(ready, PlacementTimer.RETRY_BLOCKED, pair.clusterName());
    }
    return ready > step.now() || hub.isCatchingUp() || hub.mayHaveLostRecords();
  }

  private static Optional<Unmet> waitingFor(Conclusion why) {
    return Optional.of(new Unmet(InstallationState.Waiting, why));
  }

  /** A chain of dependencies, such as "a -> b -> c". */
  private Optional<String> path(String from, String to) {
    return path(from, to, new HashSet<>());
  }

  private Optional<String> path(String from, String to, Set<String> seen) {
    for (String next : seen.add(from) ? dependenciesOf(from) : List.<String>of()) {
      Optional<String> rest = next.equals(to) ? Optional.of(to) : path(next, to, seen);
      if (rest.isPresent()) {
        return Optional.of(from + " -> " + rest.get());
      }
    }
    return Optional.empty();
  }

  private List<String> dependenciesOf(String name) {
    StoredPlugin plugin = plugins.find(name);
    return plugin == null ? List.of() : plugin.entry().getDependsOn();
  }
}
