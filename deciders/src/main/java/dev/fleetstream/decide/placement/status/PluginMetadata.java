package dev.fleetstream.decide.placement.status;

import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.restore.PluginRestores;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.decide.placement.store.PlacementTimer;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.InstallStrategy;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Works out the JSON Patch for what Fleetstream keeps in a FleetPlugin's metadata: the finalizer,
 * the lifecycle annotation and the rollout record.
 */
public final class PluginMetadata {
  private static final long STEADY_MILLIS = 5_000;
  private static final long MAX_RECORD_DELAY_MILLIS = 60_000;

  private final Step step;
  private final BindingStore bindings;
  private final PluginRestores restores;

  public PluginMetadata(Step step, BindingStore bindings, PluginRestores restores) {
    this.step = step;
    this.bindings = bindings;
    this.restores = restores;
  }

  /** What has to be written ahead of this status. Empty if nothing. */
  ArrayNode patch(StoredPlugin plugin, JsonNode status) {
    HubObject object = plugin.object();
    ArrayNode patch = Json.array();
    List<String> finalizers = finalizers(plugin);
    if (!finalizers.equals(object.getFinalizers())) {
      patch.add(HubCommands.operation("add", "/metadata/finalizers", Json.tree(finalizers)));
    }
    Map<String, String> annotations = new TreeMap<>();
    boolean selects =
        Json.text(plugin.spec().json(), "/installStrategy/type")
            .equals(InstallStrategy.Type.Selector.name());
    if (selects
        && !plugin.isTerminating()
        && !object.getAnnotations().containsKey(WellKnownKeys.LIFECYCLE)) {
      annotations.put(WellKnownKeys.LIFECYCLE, "managed");
    }
    restores
        .record(plugin, status)
        .filter(record -> !delayCounts(plugin, record) && isDue(plugin, record, status))
        .ifPresent(record -> annotations.put(WellKnownKeys.ROLLOUT_RECORD, record.text()));
    JsonPointer path = JsonPointer.compile("/metadata/annotations");
    if (!annotations.isEmpty() && !object.getAnnotated()) {
      patch.add(HubCommands.operation("add", path.toString(), Json.object()));
    }
    annotations.forEach(
        (key, value) ->
            patch.add(
                HubCommands.operation(
                    "add", path.appendProperty(key).toString(), Json.tree(value))));
    return patch;
  }

  private List<String> finalizers(StoredPlugin plugin) {
    List<String> finalizers = new ArrayList<>(plugin.object().getFinalizers());
    if (!plugin.isTerminating() && !finalizers.contains(WellKnownKeys.FINALIZER)) {
      finalizers.add(WellKnownKeys.FINALIZER);
    } else if (plugin.isTerminating()
        && !bindings.index(plugin.name()).hasAny(BindingGroup.ON_CLUSTER)) {
      finalizers.remove(WellKnownKeys.FINALIZER);
    }
    return finalizers;
  }

  /**
   * A record goes ahead of its status, so that no wave starts that a backup would not know of.
   * Within one stage the two take turns, or a busy rollout would never get its status.
   */
  private static boolean isDue(StoredPlugin plugin, RolloutRecord record, JsonNode status) {
    boolean statusIsNext =
        plugin.writes().getRecordedStage().equals(Rollouts.stage(status))
            && KnownStatuses.mayDifferFromHub(plugin, status);
    return !statusIsNext && !record.text().equals(plugin.annotation(WellKnownKeys.ROLLOUT_RECORD));
  }

  /**
   * A record in which only the numbers of clusters have changed waits until they are steady, or
   * each joining cluster would cost a write. Returns whether this one has to wait.
   */
  private boolean delayCounts(StoredPlugin plugin, RolloutRecord record) {
    HubWrites writes = plugin.editWrites();
    String onHub = plugin.annotation(WellKnownKeys.ROLLOUT_RECORD);
    if (onHub.isEmpty() || onHub.equals(record.text()) || !record.equalsIgnoringCounts(onHub)) {
      writes.setDelayedRecord("");
      return false;
    }
    // The hash starts with that of the hub's record, so the deadline starts anew after each write.
    String hashOnHub = Sha256.of(onHub).substring(0, 8);
    String hash = hashOnHub + Sha256.of(record.text()).substring(0, 8);
    if (!writes.getDelayedRecord().startsWith(hashOnHub)) {
      writes.setDelayedRecordDeadline(step.now() + MAX_RECORD_DELAY_MILLIS);
    }
    if (!writes.getDelayedRecord().equals(hash)) {
      step.timers()
          .cancel(writes.getDelayedRecordDue(), PlacementTimer.ROLLOUT_RECORD, plugin.name());
      writes.setDelayedRecord(hash);
      writes.setDelayedRecordDue(
          Math.min(step.now() + STEADY_MILLIS, writes.getDelayedRecordDeadline()));
      if (writes.getDelayedRecordDue() > step.now()) {
        step.timers()
            .set(writes.getDelayedRecordDue(), PlacementTimer.ROLLOUT_RECORD, plugin.name());
      }
    }
    return writes.getDelayedRecordDue() > step.now();
  }
}
