package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Adoptions;
import dev.fleetstream.decide.reconcile.state.inventory.ApplyResults;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.fields.FieldHolders;
import dev.fleetstream.kube.fields.ManagedContent;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes in the object of a Helm hook that ran unseen: under Helm, under another plugin, or before
 * Kafka's data was lost. The present render may have other generated values than that run had, so
 * the object itself gives the manifest.
 */
public record FoundHelmHooks(ClusterTables tables, Inventory inventory, ApplyResults results) {
  /** Call it with the outcome of the Inspect for an object whose role is Sought. */
  public void take(TrackedObject object, Outcome outcome) {
    PluginClaim sought = Claims.primary(object);
    String plugin = sought.getPlugin();
    WriteCause cause = WriteCause.of(tables.installation(plugin));
    JsonNode live = outcome.getObject() == null ? null : tables.step.parse(outcome.getObject());
    HelmHook marks = live == null ? null : HelmHook.of(live);
    boolean foreign = TrackedObjects.isForeign(object);
    if (live == null
        || (foreign
            && (marks == null || sought.getAdoption().equals(PluginSpec.Adoption.Never.name())))) {
      // Nothing of it is Fleetstream's to delete, so this only ends the claim.
      inventory.setHelmHookRole(object, plugin, HelmHookRole.Spent);
      return;
    }
    LiveState state = requireNonNull(object.getLive());
    boolean readable =
        !TrackedObjects.isSecret(object.getRef()) || outcome.getSealedValues() != null;
    if (marks == null || !marks.lasts() || !readable || state.getTerminating() != null) {
      inventory.setHelmHookRole(object, plugin, HelmHookRole.Ended);
      return;
    }
    String manifest =
        Json.write(
            manifest(live, Adoptions.predecessors(object, sought), outcome.getSealedValues()));
    String hash = Sha256.of(manifest).substring(0, 32);
    PluginClaim claim =
        PluginClaim.newBuilder(sought)
            .setHelmHook(HelmHookRole.Lasting)
            .setHash(state.getHash().isEmpty() ? hash : state.getHash())
            .setFullHash(hash)
            .setAdoption(PluginSpec.Adoption.Always.name())
            .build();
    results.forgetApplied(object);
    inventory.claim(object.getRef(), manifest, claim, cause);
    if (!foreign
        && state.getLabelled()
        && live.at("/metadata/annotations")
            .path(WellKnownKeys.PLUGINS)
            .asString("")
            .equals(plugin)) {
      results.assumeApplied(object, true);
    }
  }

  /** The live object as a manifest, with every field that an apply would otherwise remove. */
  private static ObjectNode manifest(
      JsonNode live, List<String> predecessors, @Nullable Map<String, String> sealed) {
    ObjectNode manifest =
        ManagedContent.of(
            live,
            Stream.concat(Stream.of(WellKnownKeys.FIELD_MANAGER), predecessors.stream()).toList());
    if (manifest.at("/metadata/annotations") instanceof ObjectNode annotations) {
      annotations.remove(
          List.of(
              WellKnownKeys.LAST_APPLIED,
              WellKnownKeys.PLUGINS,
              WellKnownKeys.HASH,
              WellKnownKeys.HOOKED_BY));
    }
    // Whoever holds them, they make it a hook.
    Json.strings(live.at("/metadata/annotations"))
        .forEach(
            (key, value) -> {
              if (key.startsWith(HelmHook.EVENTS)) {
                manifest.withObject("/metadata/annotations").put(key, value);
              }
            });
    if (sealed != null) {
      // What was applied as stringData is stored as data, where no manager holds it.
      new TreeMap<>(sealed)
          .forEach(
              (key, value) -> {
                if (manifest.path("data").has(key)
                    || FieldHolders.of(live, JsonPointer.compile("/data").appendProperty(key))
                        .isEmpty()) {
                  manifest.withObjectProperty("data").put(key, value);
                }
              });
    }
    return manifest;
  }
}
