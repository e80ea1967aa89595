package dev.fleetstream.decide.placement.plugins;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.hub.HubObjects;
import dev.fleetstream.decide.placement.store.PlacementTable;
import dev.fleetstream.decide.store.TableView;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The FleetPlugins, by name. A deleted one stays until it has left every cluster. */
public final class PluginStore {
  private final Step step;
  private final TableView<PluginEntry> entries;
  private final Map<String, StoredPlugin> loaded = new HashMap<>();

  public PluginStore(Step step) {
    this.step = step;
    this.entries = PlacementTable.PLUGINS.view(step);
  }

  public @Nullable StoredPlugin find(String name) {
    return entries.get(name) == null ? null : require(name);
  }

  public StoredPlugin require(String name) {
    return loaded.computeIfAbsent(name, absent -> new StoredPlugin(step, entries.require(name)));
  }

  public List<String> names() {
    return entries.ids();
  }

  public List<StoredPlugin> all() {
    return names().stream().map(this::require).toList();
  }

  /**
   * For a FleetPlugin whose UID is new. It replaces an entry of the same name, and has no spec yet.
   */
  public StoredPlugin create(HubChange change, JsonNode json, Optional<RolloutRecord> record) {
    PlacementTable.PLUGINS
        .open(step)
        .put(
            change.getName(),
            PluginEntry.newBuilder()
                .setObject(HubObjects.of(change, json, null, annotation -> false))
                .setCreated(
                    record
                        .map(RolloutRecord::created)
                        .orElse(Json.text(json, "/metadata/creationTimestamp")))
                .setKey(record.map(RolloutRecord::key).orElse(""))
                .setSpec("{}")
                .setCause(step.position())
                .setWrites(HubWrites.newBuilder().build())
                .setLastHold(step.now())
                .build());
    loaded.remove(change.getName());
    return require(change.getName());
  }

  public void remove(StoredPlugin plugin) {
    PlacementTable.PLUGINS.open(step).remove(plugin.name());
    PlacementTable.EDITIONS.open(step).under(plugin.name()).clear();
    loaded.remove(plugin.name());
  }
}
