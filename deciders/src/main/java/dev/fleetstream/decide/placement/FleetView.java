package dev.fleetstream.decide.placement;

import static java.util.Comparator.comparing;

import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Store;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.Rollout;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** Reads placement's store from outside a step. */
public record FleetView(Store store) {
  public List<InstallationStatus> installations() {
    Table<Pairing> pairings = Table.in(store, "pairing", Pairing.class);
    return pairings.ids().stream()
        .filter(id -> Pairings.isShown(pairings.require(id)))
        .map(
            id ->
                Pairings.status(
                    id.substring(id.indexOf('/') + 1),
                    id.substring(0, id.indexOf('/')),
                    pairings.require(id)))
        .sorted(
            comparing(InstallationStatus::getCluster).thenComparing(InstallationStatus::getPlugin))
        .toList();
  }

  /** The changes that would make the clusters and the plugins what they are, in that order. */
  public List<HubChange> resources() {
    Table<ClusterEntry> clusters = Table.in(store, "cluster", ClusterEntry.class);
    Table<PluginEntry> plugins = Table.in(store, "plugin", PluginEntry.class);
    return Stream.concat(
            clusters.ids().stream().map(clusters::require).map(this::change),
            plugins.ids().stream()
                .map(plugins::require)
                .filter(plugin -> !plugin.getDeleted())
                .map(this::change))
        .toList();
  }

  /** The id of each plugin's latest rollout. */
  public SortedMap<String, String> rollouts() {
    Table<PluginEntry> plugins = Table.in(store, "plugin", PluginEntry.class);
    SortedMap<String, String> ids = new TreeMap<>();
    plugins.ids().forEach(name -> ids.put(name, Rollouts.id(plugins.require(name))));
    return ids;
  }

  /** Empty unless the plugin has waves, and clusters in them. */
  public Optional<Route> route(String name) {
    PluginEntry plugin = Table.in(store, "plugin", PluginEntry.class).require(name);
    Table<Pairing> pairings = Table.in(store, "pairing", Pairing.class).under(name);
    return Optional.ofNullable(Json.parse(plugin.getSpec()).get("rollout"))
        .map(json -> Json.bind(json, Rollout.class))
        .map(
            rollout -> Route.of(name, plugin.getRevision(), Census.take(pairings, plugin, rollout)))
        .filter(route -> route.waves().stream().anyMatch(wave -> !wave.clusters().isEmpty()));
  }

  /** The objects of a chunk, if it is still kept. */
  public Optional<String> chunk(String plugin, String hash) {
    return Optional.ofNullable(Table.in(store, "chunk", Text.class).under(plugin).get(hash))
        .map(Text::getValue);
  }

  private HubChange change(ClusterEntry cluster) {
    return change(
        FleetKind.CLUSTER,
        cluster.getObject(),
        cluster.getSpec(),
        cluster.getWrites(),
        Json.object());
  }

  private HubChange change(PluginEntry plugin) {
    ObjectNode metadata = Json.object().put("creationTimestamp", plugin.getCreated());
    if (plugin.getLeaving()) {
      metadata.put("deletionTimestamp", plugin.getCreated());
    }
    HubChange change =
        change(
            FleetKind.PLUGIN, plugin.getObject(), plugin.getSpec(), plugin.getWrites(), metadata);
    change.setContent(plugin.getContent());
    change.setContentError(plugin.getProblem());
    change.setSourceVersions(plugin.getSourceVersions());
    change.setSecrets(plugin.getSecrets());
    change.setFetching(plugin.getFetching());
    Edition latest =
        Table.in(store, "edition", Edition.class)
            .under(change.getName())
            .get(plugin.getRevisionHash());
    change.setCharts(latest == null ? List.of() : latest.getCharts());
    plugin.getRevisions().forEach(revision -> change.setCommit(revision.getCommit()));
    return change;
  }

  private static HubChange change(
      FleetKind kind, HubObject object, String spec, HubWrites writes, ObjectNode metadata) {
    metadata.put("name", object.getName()).put("generation", object.getGeneration());
    metadata
        .set("labels", Json.tree(object.getLabels()))
        .set("annotations", Json.tree(object.getAnnotations()))
        .set("finalizers", Json.tree(object.getFinalizers()));
    return HubChange.newBuilder()
        .setKind(kind.kind())
        .setName(object.getName())
        .setUid(object.getUid())
        .setResourceVersion(object.getResourceVersion())
        .setDefinitionUid(object.getDefinitionUid())
        .setJson(
            Json.write(
                Json.object()
                    .set("metadata", metadata)
                    .set("spec", Json.parse(spec))
                    .set("status", Json.parse(writes.getStatus()))))
        .build();
  }
}
