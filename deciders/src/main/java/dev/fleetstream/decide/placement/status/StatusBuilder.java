package dev.fleetstream.decide.placement.status;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.Holdings;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.holds.HoldApprovals;
import dev.fleetstream.decide.placement.holds.RestoreHolds;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.rollout.RolloutStatuses;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.decide.placement.status.StatusConditions.Value;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.status.ClusterStatus;
import dev.fleetstream.schemas.resource.status.Condition;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Works out the status of a FleetPlugin or a FleetCluster. */
public final class StatusBuilder {
  private final Step step;
  private final PluginStore plugins;
  private final BindingStore bindings;
  private final HoldApprovals holds;
  private final RestoreHolds restoreHolds;
  private final RolloutStatuses rollouts;

  public StatusBuilder(
      Step step,
      PluginStore plugins,
      BindingStore bindings,
      HoldApprovals holds,
      RestoreHolds restoreHolds,
      RolloutStatuses rollouts) {
    this.step = step;
    this.plugins = plugins;
    this.bindings = bindings;
    this.holds = holds;
    this.restoreHolds = restoreHolds;
    this.rollouts = rollouts;
  }

  PluginStatus of(StoredPlugin plugin) {
    InstallationSummary summary = InstallationSummary.of(plugin, bindings);
    BindingIndex index = bindings.index(plugin.name());
    List<PluginStatus.Revision> revisions =
        plugin.entry().getRevisions().stream()
            .map(
                each ->
                    new PluginStatus.Revision(
                        each.getNumber(),
                        each.getHash(),
                        each.getCreated(),
                        each.getCommit(),
                        each.getRolledOut(),
                        Rollouts.needs(plugin, index, each.getNumber())))
            .toList();
    return new PluginStatus(
        plugin.object().getGeneration(),
        plugin.latestRevision(),
        plugin.entry().getRevisionHash(),
        summary.fraction(InstallationSummary.APPLIED),
        summary.fraction(InstallationSummary.HEALTHY),
        summary.countsByName(),
        summary.examples(),
        holds.status(plugin),
        plugin.revision(plugin.latestRevision()).map(Revision::getCommit).orElse(null),
        revisions,
        plugin.latestRevision() == 0 ? null : rollouts.status(plugin),
        new StatusConditions(plugin, step.now())
            .appliedAndReady(summary, problem(plugin, summary), "cluster"));
  }

  ClusterStatus of(StoredCluster cluster) {
    InstallationSummary summary = InstallationSummary.of(cluster, bindings);
    ClusterReport facts = cluster.facts();
    Value reachable = reachable(facts);
    StatusConditions conditions = new StatusConditions(cluster, step.now());
    List<Condition> all = new ArrayList<>(List.of(conditions.of("Reachable", reachable)));
    all.addAll(
        conditions.appliedAndReady(
            summary, facts != null && facts.getReachable() ? null : reachable, "plugin"));
    Holdings holdings = cluster.entry().getHoldings();
    Unwanted unwanted = cluster.unwanted();
    return new ClusterStatus(
        cluster.object().getGeneration(),
        facts == null ? null : facts.getVersion(),
        cluster.identity(),
        summary.fraction(InstallationSummary.APPLIED),
        summary.fraction(InstallationSummary.HEALTHY),
        summary.countsByName(),
        summary.examples(),
        holdings == null ? List.of() : holdings.getKinds(),
        unwanted == null
            ? null
            : new ClusterStatus.UnwantedObjects(
                unwanted.getCount(),
                unwanted.getExamples().stream().map(ObjectRefs::describe).toList()),
        holdsOfDeletedPlugins(cluster),
        all);
  }

  private static @Nullable Value problem(StoredPlugin plugin, InstallationSummary summary) {
    PluginEntry entry = plugin.entry();
    Optional<Conclusion> failure = RolloutStatuses.failure(plugin);
    if (entry.getProblem() != null && !plugin.isTerminating()) {
      return Value.isFalse(entry.getFetching() ? "Waiting" : "Failed", entry.getProblem());
    }
    if (failure.isPresent() && !plugin.isTerminating()) {
      return Value.isFalse(plugin.progress().getPhase().name(), failure.get().sentence());
    }
    if (plugin.writes().getMetadataError() != null) {
      return Value.isFalse("Failed", plugin.writes().getMetadataError());
    }
    if (summary.size() > 0) {
      return null;
    }
    return plugin.lifecycle().equals("self")
        ? Value.isFalse("HandedOver", "someone else places the plugin, and no cluster names it")
        : Value.isFalse("NoClusters", "no cluster matches the plugin's selector or names it");
  }

  private static Value reachable(@Nullable ClusterReport facts) {
    if (facts == null) {
      return new Value(
          "Unknown", "Connecting", PlacementReason.AwaitsFirstContact.with().sentence());
    }
    return facts.getReachable()
        ? new Value("True", "Reachable", "the API server answers")
        : Value.isFalse("Unreachable", requireNonNullElse(facts.getProblem(), ""));
  }

  /**
   * A plugin that the hub lacks has no status of its own to show these in. Null if there are none.
   */
  private @Nullable Map<String, String> holdsOfDeletedPlugins(StoredCluster cluster) {
    Map<String, String> held = new TreeMap<>();
    for (String plugin : cluster.boundPlugins()) {
      OptionalLong number = restoreHolds.number(plugin, cluster.name());
      if (number.isPresent() && plugins.require(plugin).isDeleted()) {
        held.put(plugin, Long.toString(number.getAsLong()));
      }
    }
    return held.isEmpty() ? null : held;
  }
}
