package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stands in for the fingerprint where an aggregated API keeps no managedFields. The manifest then
 * says which fields are ours, and their values are still the server's.
 */
final class UntrackedFields {
  private UntrackedFields() {}

  /** Null for an object that has managedFields, or is not Fleetstream's. */
  static @Nullable String hash(
      Member member, TrackedObject object, Sighting live, PluginClaim winner) {
    if (!live.getLabelled() || !live.getFingerprint().isEmpty() || HookRoles.isPassive(winner)) {
      return null;
    }
    JsonNode json = Json.parse(member.live.require(Identity.of(object.getRef())).getValue());
    if (!json.at("/metadata/managedFields").isEmpty()) {
      return null;
    }
    FieldPatterns ignored =
        new FieldPatterns(
            winner.getTolerance() == null ? List.of() : winner.getTolerance().getPaths());
    JsonNode manifest = Draft.manifest(member, object, winner);
    return Sha256.of(select(manifest, json, JsonPointer.empty(), ignored)).substring(0, 32);
  }

  /** The live values of the manifest's fields. A list counts whole. */
  private static JsonNode select(
      JsonNode manifest, JsonNode live, JsonPointer field, FieldPatterns ignored) {
    if (live.isMissingNode() || ignored.covers(field)) {
      return Json.object();
    }
    ObjectNode selected = Json.object();
    if (manifest.isObject()) {
      manifest.forEachEntry(
          (key, ours) ->
              selected.set(key, select(ours, live.path(key), field.appendProperty(key), ignored)));
    } else if (live.isArray()) {
      for (int i = 0; i < live.size(); i++) {
        selected.set("" + i, select(manifest.path(i), live.get(i), field.appendIndex(i), ignored));
      }
    } else {
      return live;
    }
    return selected;
  }
}
