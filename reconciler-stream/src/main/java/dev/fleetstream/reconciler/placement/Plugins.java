package dev.fleetstream.reconciler.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.render.Expressions;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/** Takes in FleetPlugins, numbers their revisions, and carries each change over the fleet. */
final class Plugins implements Roster {
  /** A timer: go on carrying a plugin's change to the clusters. */
  static final String SPREAD = "spread";

  /** A timer: forget a deleted plugin if it has left every cluster. */
  static final String RETIRE = "retire";

  /** The parts of a spec that decide what is rendered. The others are controls. */
  private static final List<String> RECIPE =
      List.of("namespace", "parameters", "overrides", "patches", "images", "hooks");

  /** The parts that take effect even while the rest cannot. */
  private static final List<String> CONTROLS = List.of("paused", "drift");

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
    PluginEntry plugin = known != null && same ? known : newEntry(change, json);
    List<Object> before = same ? inputs(plugin) : List.of();
    plugin.setObject(HubObjects.of(change, json, plugin.getObject()));
    plugin.setSourceVersions(change.getSourceVersions());
    plugin.getWrites().setStatus(HubObjects.status(json));
    plugin.setLeaving(json.at("/metadata/deletionTimestamp").isString());
    plugin.setOrphan(plugin.getOrphan() || (plugin.getLeaving() && change.getDefinitionDeleted()));
    takeSpec(plugin, change, json.path("spec"));

    if (inputs(plugin).equals(before)) {
      fleet.step.note(
          Finding.Filtered, "neither the spec nor its sources changed", null, name, null);
      fleet.announce(plugin);
    } else {
      startSpreading(plugin, change.getChangedBy());
    }
    writer.touch(FleetKind.PLUGIN, name);
  }

  @Override
  public void listed(HubListed listed) {
    for (String name : fleet.plugins.ids()) {
      PluginEntry plugin = fleet.plugins.require(name);
      if (!plugin.getDeleted() && HubObjects.isMissingFrom(listed, plugin.getObject())) {
        deleted(
            plugin,
            listed.getDefinitionDeleted()
                || !listed.getDefinitionUid().equals(plugin.getObject().getDefinitionUid()));
      }
    }
  }

  /** Places the plugin on as many clusters as this step has room for. */
  void spread(String name) {
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin == null || plugin.getCursor() == null) {
      return;
    }
    int room = Math.max(1, fleet.step.room());
    List<String> clusters = fleet.clusters.idsAfter(plugin.getCursor(), room);
    pairings.placeOnEach(plugin, clusters, new Cause(plugin.getCause(), plugin.getChangedBy()));
    fleet.step.spend(clusters.size());
    if (clusters.size() == room) {
      plugin.setCursor(clusters.get(room - 1));
      fleet.step.timers().set(fleet.step.now(), SPREAD, name);
      return;
    }
    plugin.setCursor(null);
    if (plugin.getContent() != null && !plugin.getLeaving()) {
      shipments.releaseAllBut(name, plugin.getContent());
    }
    fleet.announce(plugin);
    writer.touch(FleetKind.PLUGIN, name);
    retire(name);
  }

  void retire(String name) {
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin != null
        && plugin.getDeleted()
        && plugin.getCursor() == null
        && !fleet.isInstalledAnywhere(name)) {
      fleet.plugins.remove(name);
      shipments.releaseAllBut(name, List.of());
      fleet.publish(FleetKind.PLUGIN, name, null);
    }
  }

  /** The hub's status tells the revision, so that numbering survives the loss of Kafka's data. */
  private PluginEntry newEntry(HubChange change, JsonNode json) {
    PluginEntry plugin =
        PluginEntry.newBuilder()
            .setObject(HubObjects.of(change, json, null))
            .setCreated(Json.text(json, "/metadata/creationTimestamp"))
            .setSpec("{}")
            .setRevision(json.at("/status/revision").asInt(0))
            .setRevisionHash(Json.text(json, "/status/revisionHash"))
            .setCause(fleet.step.position())
            .setWrites(HubWrites.newBuilder().build())
            .build();
    fleet.plugins.put(change.getName(), plugin);
    return plugin;
  }

  private void takeSpec(PluginEntry plugin, HubChange change, JsonNode spec) {
    String name = change.getName();
    List<ContentPart> content = change.getContent();
    String problem =
        content == null
            ? requireNonNullElse(change.getContentError(), "its content is missing")
            : problemWith(name, spec, content);
    plugin.setProblem(problem);
    if (content != null && problem == null) {
      plugin.setSpec(Json.write(spec));
      plugin.setContent(content);
      number(plugin, spec, content);
    } else {
      fleet.step.note(Finding.Refused, String.valueOf(problem), null, name, null);
      // A pause is most wanted when something else is wrong.
      ObjectNode lastGood = Json.parseObject(plugin.getSpec()).remove(CONTROLS);
      plugin.setSpec(
          Json.write(
              plugin.getContent() == null
                  ? spec
                  : lastGood.setAll(((ObjectNode) spec).deepCopy().retain(CONTROLS))));
    }
    if (content != null) {
      List<ContentPart> needed = new ArrayList<>(content);
      needed.addAll(requireNonNullElse(plugin.getContent(), List.of()));
      shipments.discardAllBut(name, needed);
    }
  }

  private @Nullable String problemWith(String name, JsonNode spec, List<ContentPart> content) {
    if (!shipments.holdsAll(name, content)) {
      return "part of its content did not arrive through Kafka; restart the event source";
    }
    JsonNode when = spec.at("/installStrategy/when");
    try {
      if (when.isString()) {
        expressions.check(when.asString());
      }
      return null;
    } catch (FleetstreamException e) {
      return "spec.installStrategy.when: " + e.getMessage();
    }
  }

  private void number(PluginEntry plugin, JsonNode spec, List<ContentPart> content) {
    ObjectNode recipe = ((ObjectNode) spec).deepCopy().retain(RECIPE);
    ArrayNode parts = recipe.putArray("content");
    content.forEach(part -> parts.add(part.getHash()).add(part.getTemplate()));
    String hash = Sha256.of(recipe).substring(0, 16);
    if (!hash.equals(plugin.getRevisionHash())) {
      plugin.setRevisionHash(hash);
      plugin.setRevision(plugin.getRevision() + 1);
      fleet.step.note(
          Finding.NewRevision,
          "revision " + plugin.getRevision(),
          null,
          plugin.getObject().getName(),
          null);
    }
  }

  private void deleted(PluginEntry plugin, boolean withItsDefinition) {
    boolean orphan = plugin.getOrphan() || withItsDefinition;
    plugin.setLeaving(true);
    plugin.setDeleted(true);
    plugin.setOrphan(orphan);
    shipments.discardAllBut(plugin.getObject().getName(), List.of());
    startSpreading(plugin, null);
  }

  private void startSpreading(PluginEntry plugin, @Nullable String changedBy) {
    plugin.setCause(fleet.step.position());
    plugin.setChangedBy(changedBy);
    plugin.setCursor("");
    fleet.step.timers().set(fleet.step.now(), SPREAD, plugin.getObject().getName());
  }

  private static List<Object> inputs(PluginEntry plugin) {
    return List.of(
        plugin.getSpec(),
        Optional.ofNullable(plugin.getContent()).map(List::copyOf),
        Optional.ofNullable(plugin.getProblem()),
        plugin.getLeaving(),
        plugin.getOrphan(),
        plugin.getObject().getAnnotations().getOrDefault(Marks.LIFECYCLE, "managed"));
  }
}
