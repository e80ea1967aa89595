package dev.fleetstream.reconciler.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.Tolerance;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.render.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.Marks;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The body and the fence of a command for one of Fleetstream's own objects.
 *
 * @param yielded the tolerance under which it leaves fields to others; null if it leaves none
 */
record Draft(Command.Builder command, @Nullable Tolerance yielded) {
  static Draft of(Member member, TrackedObject object, Need.Act act) {
    Command.Builder command = Command.newBuilder().setResource(object.getResource());
    PluginClaim claim = Claims.speaker(object);
    // An account that is confined to a namespace may not even read that namespace.
    if (!claim.getImplicit() || act.action() != Action.Inspect) {
      member.impersonate(
          command,
          claim.getPlugin(),
          act.action() == Action.Apply ? Guests.namesIn(object) : List.of());
    }
    Sighting live = object.getLive();
    if (live != null && live.getUid() != null && act.action() != Action.Inspect) {
      command.setUid(live.getUid()).setResourceVersion(live.getResourceVersion());
      // An adoption that was judged on a dry run holds for that very version alone.
      command.setFingerprint(object.getAdoptable() == null ? live.getFingerprint() : null);
    }
    String id = Identity.of(object.getRef());
    if (act.action() == Action.Patch) {
      ArrayNode removals = Json.array();
      requireNonNull(live)
          .getStrays()
          .forEach(path -> removals.addObject().put("op", "remove").put("path", path));
      command.setFingerprint(
          ObjectDiff.contentHash(Json.parse(member.live.require(id).getValue())));
      return new Draft(command.setBody(Json.write(removals)), null);
    }
    if (!act.carriesManifest()) {
      return new Draft(command, null);
    }
    command.setPredecessors(Adoptions.predecessors(object, claim));
    ObjectNode manifest = marked(member, object, claim);
    Tolerance tolerance = claim.getTolerance();
    Text seen = tolerance == null ? null : member.live.get(id);
    if (tolerance == null || seen == null) {
      return new Draft(command.setBody(Json.write(manifest)), null);
    }
    Ignoring.Yield yield =
        new Ignoring(tolerance, Json.parse(seen.getValue())).leaveToOthers(manifest);
    if (yield == Ignoring.Yield.COPIED) {
      command.setFingerprint(null);
    }
    return new Draft(
        command.setBody(Json.write(manifest)), yield == Ignoring.Yield.NOTHING ? null : tolerance);
  }

  private static ObjectNode marked(Member member, TrackedObject object, PluginClaim claim) {
    String id = Identity.of(object.getRef());
    boolean hooked = !Guests.namesIn(object).isEmpty();
    ObjectNode manifest =
        Json.parseObject(
            (hooked ? member.composed : member.manifests.under(claim.getPlugin()))
                .require(id)
                .getValue());
    ObjectNode metadata = manifest.withObjectProperty("metadata");
    metadata.withObjectProperty("labels").put(Marks.MANAGED, "true");
    ObjectNode annotations = metadata.withObjectProperty("annotations");
    // Else a Namespace that only has to exist would be written whenever a plugin comes or goes.
    if (!claim.getImplicit()) {
      annotations.put(Marks.PLUGINS, Claims.sharers(object, claim));
    }
    annotations.put(Marks.HASH, claim.getHash());
    return manifest;
  }
}
