package dev.fleetstream.decide.placement.status;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.clusters.ClusterStore;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.hub.HubFreshness;
import dev.fleetstream.decide.placement.hub.HubResource;
import dev.fleetstream.decide.placement.plugins.PluginStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.restore.PluginRestores;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.FleetKind;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * The one writer of each resource's status and metadata on the hub. A dirty status is worked out a
 * moment later, and is written if it differs from the hub's.
 */
public final class HubWriter {
  private final Step step;
  private final HubFreshness hub;
  private final PluginStore plugins;
  private final ClusterStore clusters;
  private final Rollouts rollouts;
  private final PluginRestores restores;
  private final StatusBuilder statuses;
  private final PluginMetadata metadata;
  private final HubCommands commands;

  public HubWriter(
      Step step,
      HubFreshness hub,
      PluginStore plugins,
      ClusterStore clusters,
      Rollouts rollouts,
      PluginRestores restores,
      StatusBuilder statuses,
      PluginMetadata metadata,
      HubCommands commands) {
    this.step = step;
    this.hub = hub;
    this.plugins = plugins;
    this.clusters = clusters;
    this.rollouts = rollouts;
    this.restores = restores;
    this.statuses = statuses;
    this.metadata = metadata;
    this.commands = commands;
  }

  public void schedule(FleetKind kind, String name) {
    HubResource resource = find(kind, name);
    if (resource != null) {
      commands.scheduleWrite(resource);
    }
  }

  /**
   * Writes nothing while catching up, as the hub's status may know more than this store. Every
   * status is marked dirty after that.
   */
  public void writeIfDue(FleetKind kind, String name) {
    HubResource resource = find(kind, name);
    if (resource == null || !commands.takeDueWrite(resource) || hub.isCatchingUp()) {
      return;
    }
    if (resource instanceof StoredCluster cluster) {
      commands.sendStatusIfChanged(cluster, Json.tree(statuses.of(cluster)));
    } else if (resource instanceof StoredPlugin plugin && !plugin.isFanningOut()) {
      write(plugin);
    }
  }

  public void settle(Outcome outcome) {
    ObjectRef object = outcome.getCommand().getObject();
    HubResource resource = find(FleetKind.of(object.getKind()).orElseThrow(), object.getName());
    if (resource == null || resource.writes().getInFlight() != outcome.getCommand().getSequence()) {
      step.note(PlacementReason.HubWriteNotInFlight.with(), null, null, object);
    } else {
      commands.settle(resource, outcome);
    }
  }

  private void write(StoredPlugin plugin) {
    restores.review(plugin);
    JsonNode status = Json.tree(statuses.of(plugin));
    if (writeMetadataFirst(plugin, status)) {
      return;
    }
    rollouts.statusSent(plugin, status);
    KnownStatuses.remember(plugin, status);
    commands.sendStatusIfChanged(plugin, status);
    if (plugin.writes().getInFlight() == 0 && !KnownStatuses.mayDifferFromHub(plugin, status)) {
      rollouts.statusWritten(plugin);
    }
  }

  /** Returns whether the status has to wait. */
  private boolean writeMetadataFirst(StoredPlugin plugin, JsonNode status) {
    HubWrites writes = plugin.writes();
    ArrayNode patch = metadata.patch(plugin, status);
    if (patch.isEmpty()) {
      commands.setError(plugin, true, null);
      return false;
    }
    if (HubCommands.isAheadOfWatch(plugin)) {
      // The patch would conflict with our own last write. The watch brings that, and marks the
      // status dirty.
      return true;
    }
    boolean hasFailureToShow =
        writes.getWritingMetadata()
            && writes.getFailures() > 0
            && KnownStatuses.mayDifferFromHub(plugin, status);
    if (hasFailureToShow
        || writes.getMetadataSentFor().equals(plugin.object().getResourceVersion())) {
      return false;
    }
    commands.sendMetadata(plugin, patch, Rollouts.stage(status));
    return true;
  }

  /** Null if the hub does not have it. */
  private @Nullable HubResource find(FleetKind kind, String name) {
    if (kind == FleetKind.CLUSTER) {
      return clusters.find(name);
    }
    StoredPlugin plugin = plugins.find(name);
    return plugin == null || plugin.isDeleted() ? null : plugin;
  }
}
