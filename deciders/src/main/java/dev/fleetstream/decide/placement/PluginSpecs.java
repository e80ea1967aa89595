package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.SharedSecrets;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.revision.RevisionSpecs;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Puts a plugin's spec in force, or keeps the last good one and notes why. */
record PluginSpecs(Fleet fleet, Shipments shipments, Expressions expressions) {
  /** The parts that take effect even while the rest cannot. */
  private static final List<String> CONTROLS =
      List.of(
          "paused",
          "drift",
          "deletionPolicy",
          "maxRemovals",
          "maxPrune",
          "serviceAccount",
          "health",
          "dependsOn",
          "rollout");

  void take(PluginEntry plugin, HubChange change, JsonNode spec) {
    fleet.step.attempt(
        "the spec of the plugin " + change.getName(),
        () -> takeSpec(plugin, change, spec),
        plugin::setProblem);
  }

  private void takeSpec(PluginEntry plugin, HubChange change, JsonNode spec) {
    String name = change.getName();
    List<ContentPart> content = change.getContent();
    String problem =
        content == null
            ? requireNonNullElse(change.getContentError(), "its content is missing")
            : problemWith(name, spec, content);
    plugin.setProblem(problem);
    plugin.setFetching(change.getFetching());
    // Other calls belong to a spec that is not in force.
    SharedSecrets secrets = change.getSecrets();
    if (secrets != null
        && (problem == null
            || (plugin.getSecrets() != null
                && plugin.getSecrets().getCalls().equals(secrets.getCalls())))) {
      plugin.setSecrets(secrets);
    }
    if (content != null && problem == null) {
      plugin.setSpec(Json.write(spec));
      plugin.setContent(content);
      if (!change.getKey().isEmpty()
          && !plugin.getKey().isEmpty()
          && !change.getKey().equals(plugin.getKey())) {
        // The key that sealed them has been given up as lost.
        new Renders(fleet, name).dropUnless(render -> false);
        fleet.spread(plugin);
      }
      plugin.setKey(change.getKey());
      new Revisions(fleet, plugin).take(RevisionSpecs.of(change, spec), change.getCommit());
    } else {
      fleet.step.note(
          change.getFetching() ? Finding.Deferred : Finding.Refused,
          String.valueOf(problem),
          null,
          name,
          null);
      // A pause is most wanted when something else is wrong.
      ObjectNode lastGood = Json.parseObject(plugin.getSpec()).remove(CONTROLS);
      plugin.setSpec(
          Json.write(
              plugin.getContent() == null
                  ? spec
                  : lastGood.setAll(((ObjectNode) spec).deepCopy().retain(CONTROLS))));
    }
    new Revisions(fleet, plugin)
        .edition(plugin.getRevision())
        .filter(latest -> plugin.getSecrets() != null)
        .ifPresent(latest -> latest.setSecrets(plugin.getSecrets()));
    if (content != null) {
      new Stock(fleet, shipments, plugin).discardChunksBut(content);
    }
  }

  private @Nullable String problemWith(String name, JsonNode spec, List<ContentPart> content) {
    if (!shipments.holdsAll(name, content)) {
      new HubFreshness(fleet).recordsLost();
      return "part of its content did not arrive through Kafka, and will be read again";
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
}
