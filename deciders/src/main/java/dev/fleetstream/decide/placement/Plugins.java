package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Rendered;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes in FleetPlugins, numbers their revisions, and carries each change over the fleet. */
final class Plugins implements Roster {
  /** A timer: go on carrying a plugin's change to the clusters. */
  static final String SPREAD = "spread";

  /** A timer: forget a deleted plugin if it has left every cluster. */
  static final String RETIRE = "retire";

  private static final List<String> DIRECTIVES =
      List.of(
          WellKnownKeys.LIFECYCLE,
          WellKnownKeys.APPROVED_WAVES,
          WellKnownKeys.RESUMED,
          WellKnownKeys.UNDO,
          WellKnownKeys.RETRY_HOOKS,
          WellKnownKeys.SKIP_DELETE_HOOKS,
          WellKnownKeys.RELEASE);

  private final Fleet fleet;
  private final Pairings pairings;
  private final Shipments shipments;
  private final HubWriter writer;
  private final Expressions expressions;

  Plugins(
      Fleet fleet,
      Pairings pairings,
      Shipments shipments,
      HubWriter writer,
      Expressions expressions) {
    this.fleet = fleet;
    this.pairings = pairings;
    this.shipments = shipments;
    this.writer = writer;
    this.expressions = expressions;
  }

  @Override
  public void changed(HubChange change) {
    String name = change.getName();
    PluginEntry known = fleet.plugins.get(name);
    boolean same = known != null && known.getObject().getUid().equals(change.getUid());
    RestoreDetector restores = new RestoreDetector(fleet);
    boolean wentBack =
        restores.wentBack(change, known == null ? null : known.getObject())
            || (known != null && same && restores.sourceWentBack(change, known));
    if (change.getJson() == null) {
      if (known != null && same) {
        deleted(
            known,
            change.getDefinitionDeleted()
                || !change.getDefinitionUid().equals(known.getObject().getDefinitionUid()));
      }
      return;
    }
    JsonNode json = Json.parse(change.getJson());
    RestoreHolds holds = new RestoreHolds(fleet, name);
    String stood = known == null ? "" : holds.intentBeforeRestore(known);
    PluginEntry plugin = known != null && same ? known : newEntry(change, json);
    // A restore brings a plugin back with its UID.
    boolean back = plugin.getDeleted();
    plugin.setOrphan(plugin.getOrphan() && !back);
    plugin.setDeleted(false);
    JsonNode selector = Json.parse(plugin.getSpec()).path("installStrategy");
    boolean ahead =
        same
            && !wentBack
            && change.getListId() != null
            && Recovery.isAhead(json.path("status"), plugin);
    if (ahead) {
      Recovery.catchUp(fleet, plugin, json);
    }
    List<Object> before = same ? inputs(plugin) : List.of();
    String approved = approval(plugin);
    long generation = same ? plugin.getObject().getGeneration() : -1;
    plugin.setObject(HubObjects.of(change, json, plugin.getObject()));
    plugin.setSourceVersions(change.getSourceVersions());
    plugin.getWrites().setStatus(HubObjects.status(json));
    Recovery.remember(plugin.getWrites(), json.path("status"));
    if (change.getListId() != null) {
      HubWriter.listed(plugin.getWrites());
    }
    plugin.setLeaving(json.at("/metadata/deletionTimestamp").isString());
    plugin.setOrphan(plugin.getOrphan() || (plugin.getLeaving() && change.getDefinitionDeleted()));
    // A watcher that starts has fetched nothing yet, which is no news.
    if (!change.getFetching() || generation != plugin.getObject().getGeneration()) {
      new PluginSpecs(fleet, shipments, expressions).take(plugin, change, json.path("spec"));
    }
    if (same && !selector.equals(Json.parse(plugin.getSpec()).path("installStrategy"))) {
      new RemovalGuard(fleet, plugin).selectorChanged();
    }
    new Rollouts(fleet, plugin).heed();
    new Dependencies(fleet).declare(plugin, !same || back);
    if (wentBack) {
      holds.holdAll(plugin, stood);
    }
    holds.releaseIfUndone(plugin, !same && !wentBack);
    boolean released =
        !approval(plugin).equals(approved)
            && !wentBack
            && new Holds(fleet, plugin)
                .approve(approval(plugin), new Cause(fleet.step.position(), change.getChangedBy()));
    if (inputs(plugin).equals(before) && !ahead && !released && !wentBack) {
      fleet.step.note(
          Finding.Filtered, "neither the spec nor its sources changed", null, name, null);
      fleet.announce(plugin);
    } else {
      plugin.setChanged(fleet.step.now());
      startSpreading(plugin, change.getChangedBy());
    }
    writer.touch(FleetKind.PLUGIN, name);
  }

  @Override
  public void listed(HubListed listed) {
    new RollCalls(fleet).pluginsListed();
    RestoreDetector restores = new RestoreDetector(fleet);
    restores.listed(listed);
    for (String name : fleet.hub().getIncomplete() ? List.<String>of() : fleet.plugins.ids()) {
      PluginEntry plugin = fleet.plugins.require(name);
      if (!plugin.getDeleted() && HubObjects.isMissingFrom(listed, plugin.getObject())) {
        boolean withItsDefinition =
            listed.getDefinitionDeleted()
                || !listed.getDefinitionUid().equals(plugin.getObject().getDefinitionUid());
        if (!withItsDefinition && restores.tookAway(plugin)) {
          RestoreHolds holds = new RestoreHolds(fleet, name);
          holds.holdAll(plugin, holds.intentBeforeRestore(plugin));
        }
        deleted(plugin, withItsDefinition);
      }
    }
    fleet.hub().setRestored(false);
  }

  /** Places the plugin on as many clusters as this step has room for. */
  void spread(String name) {
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin == null || plugin.getCursor() == null) {
      return;
    }
    int room = Math.max(1, fleet.step.room());
    List<String> clusters = fleet.clusters.idsAfter(plugin.getCursor(), room);
    pairings.placeOnEach(plugin, clusters, Cause.of(plugin));
    fleet.step.spend(clusters.size());
    if (clusters.size() == room) {
      plugin.setCursor(clusters.get(room - 1));
      fleet.step.timers().set(fleet.step.now(), SPREAD, name);
      return;
    }
    plugin.setCursor(null);
    plugin.setSelectorChanged(false);
    new RemovalGuard(fleet, plugin).judgeAt(fleet.step.now());
    plugin.getProgress().setRestoring(null);
    Waves.lookSoon(fleet, plugin);
    // While the hub is listed, content may be ahead of the status that names it.
    if (!plugin.getLeaving()
        && !fleet.hub().getCatchingUp()
        && !RestoredPlugin.awaitsClusters(plugin)) {
      new Stock(fleet, shipments, plugin).tidy();
    }
    fleet.announce(plugin);
    writer.touch(FleetKind.PLUGIN, name);
    retire(name);
  }

  /** An earlier revision's content has come from the hub, or its Secrets have rotated. */
  void restored(Edition edition) {
    String name = edition.getPlugin();
    Table<Edition> editions = Revisions.editions(fleet, name);
    Edition known = editions.get(edition.getHash());
    if (edition.getSecrets() == null && known != null) {
      edition.setSecrets(known.getSecrets());
    }
    if (edition.equals(known) || !shipments.holdsAll(name, edition.getContent())) {
      fleet.step.note(Finding.Ignored, "content " + edition.getHash(), null, name, null);
      return;
    }
    editions.put(edition.getHash(), edition);
    fleet.step.note(Finding.Observed, "content " + edition.getHash(), null, name, null);
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin != null) {
      fleet.spread(plugin);
    }
  }

  void rendered(Rendered result) {
    PluginEntry plugin = fleet.plugins.get(result.getPlugin());
    if (plugin == null || !new Renders(fleet, result.getPlugin()).receive(result, shipments)) {
      fleet.step.note(
          Finding.Stale, "nothing waits for this render", null, result.getPlugin(), null);
      return;
    }
    Table<Pairing> all = fleet.pairings(result.getPlugin());
    List<String> waiting =
        (result.getCluster() == null ? all.ids() : List.of(result.getCluster()))
            .stream()
                .filter(
                    cluster ->
                        all.get(cluster) != null
                            && all.require(cluster).getAwaitedRenders().contains(result.getId()))
                .toList();
    if (waiting.size() > fleet.step.room()) {
      fleet.spread(plugin);
    } else {
      pairings.placeOnEach(plugin, waiting, Cause.of(plugin));
    }
  }

  void judgeRemovals(String name) {
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin != null) {
      pairings.placeOnEach(
          plugin, new RemovalGuard(fleet, plugin).judge(), new Cause(fleet.step.position(), null));
    }
  }

  void retire(String name) {
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin != null
        && plugin.getDeleted()
        && plugin.getCursor() == null
        && !fleet.isInstalledAnywhere(name)) {
      fleet.plugins.remove(name);
      new RemovalGuard(fleet, plugin).forget();
      new RestoreHolds(fleet, name).forget();
      new Holds(fleet, plugin).forget();
      Revisions.editions(fleet, name).clear();
      shipments.releaseAllBut(name, List.of());
      fleet.publish(FleetKind.PLUGIN, name, null);
    }
  }

  private PluginEntry newEntry(HubChange change, JsonNode json) {
    PluginEntry plugin =
        PluginEntry.newBuilder()
            .setObject(HubObjects.of(change, json, null))
            .setCreated(Json.text(json, "/metadata/creationTimestamp"))
            .setSpec("{}")
            .setCause(fleet.step.position())
            .setWrites(HubWrites.newBuilder().build())
            .setLastHold(fleet.step.now())
            .build();
    Recovery.restore(plugin, RolloutRecord.statusOf(json));
    new RestoredPlugin(fleet, plugin).begin(json);
    fleet.plugins.put(change.getName(), plugin);
    return plugin;
  }

  private void deleted(PluginEntry plugin, boolean withItsDefinition) {
    boolean orphan = plugin.getOrphan() || withItsDefinition;
    plugin.setLeaving(true);
    plugin.setDeleted(true);
    plugin.setOrphan(orphan);
    shipments.discardAllBut(plugin.getObject().getName(), List.of());
    new Renders(fleet, plugin.getObject().getName()).dropUnless(render -> false);
    new Dependencies(fleet).declare(plugin, true);
    startSpreading(plugin, null);
  }

  private void startSpreading(PluginEntry plugin, @Nullable String changedBy) {
    plugin.setCause(fleet.step.position());
    plugin.setChangedBy(changedBy);
    fleet.spread(plugin);
  }

  private static String approval(PluginEntry plugin) {
    return plugin.getObject().getAnnotations().getOrDefault(WellKnownKeys.APPROVED_REMOVALS, "");
  }

  private static List<Object> inputs(PluginEntry plugin) {
    return List.of(
        plugin.getSpec(),
        Optional.ofNullable(plugin.getContent()).map(List::copyOf),
        plugin.getRevision(),
        Optional.ofNullable(plugin.getProblem()),
        Optional.ofNullable(plugin.getSecrets()),
        plugin.getLeaving(),
        plugin.getOrphan(),
        DIRECTIVES.stream()
            .map(
                key ->
                    plugin
                        .getObject()
                        .getAnnotations()
                        .getOrDefault(key, key.equals(WellKnownKeys.LIFECYCLE) ? "managed" : ""))
            .toList());
  }
}
