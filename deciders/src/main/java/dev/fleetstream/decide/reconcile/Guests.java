package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.Composed;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.edits.Contribution;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.Canvas;
import dev.fleetstream.decide.hooks.Composition;
import dev.fleetstream.decide.hooks.Occasion;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.SortedMap;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Composes other plugins' hooks into the manifest of an object that a plugin owns, so that it has
 * one writer.
 */
record Guests(Member member, HookBook book) {
  /** The plugins whose hooks have changed the object's manifest. */
  static List<String> namesIn(TrackedObject object) {
    Composed composed = object.getComposed();
    return composed == null
        ? List.of()
        : plugins(Contribution.fromJson(Json.parse(composed.getContributions())));
  }

  void compose(TrackedObject object, Occasion occasion) {
    String id = Identity.of(object.getRef());
    PluginClaim winner = Claims.winner(object).filter(claim -> !claim.getImplicit()).orElse(null);
    List<ActiveHook> hooks =
        book.on(object.getRef()).stream()
            .filter(
                hook ->
                    hook.alters()
                        && Claims.of(object, hook.plugin())
                            .filter(claim -> Claims.isLive(claim) && !claim.getImplicit())
                            .isEmpty())
            .toList();
    if (winner == null || (hooks.isEmpty() && object.getComposed() == null)) {
      if (object.getComposed() != null) {
        object.setComposed(null);
        member.composed.remove(id);
        flag(object, new Need.Nothing());
      }
      return;
    }
    Composed earlier = requireNonNullElse(object.getComposed(), Composed.newBuilder().build());
    ObjectNode manifest =
        Json.parseObject(member.manifests.under(winner.getPlugin()).require(id).getValue());
    Canvas canvas =
        Canvas.ofManifest(manifest, Contribution.fromJson(Json.parse(earlier.getContributions())));
    HookBook.Verdict verdict = book.judge(canvas, hooks, List.of(), earlier.getRuns(), occasion);
    verdict
        .trial()
        .runs()
        .forEach(run -> run.setDue(run.getDue() && verdict.withheld().contains(run.getPlugin())));

    Composition result = verdict.allowed();
    String hash = "";
    member.composed.remove(id);
    if (!result.contributions().isEmpty()) {
      result
          .object()
          .withObjectProperty("metadata")
          .withObjectProperty("annotations")
          .put(WellKnownKeys.HOOKED_BY, String.join(",", plugins(result.contributions())));
      member.composed.put(id, new Text(Json.write(result.object())));
      hash = Sha256.of(result.object()).substring(0, 32);
    }
    SortedSet<String> unapplied = new TreeSet<>(earlier.getUnapplied());
    unapplied.addAll(result.changed());
    object.setComposed(
        new Composed(
            hash,
            Json.write(Contribution.toJson(result.contributions())),
            verdict.trial().runs(),
            List.copyOf(unapplied),
            verdict.withheld()));
    if (!hash.equals(earlier.getHash())) {
      stopExpectingIfComplete(object);
    }
  }

  /** Tells the hooks' plugins how the object stands. */
  void flag(TrackedObject object, Need need) {
    Composed composed = object.getComposed();
    SortedMap<String, String> flags = new TreeMap<>();
    // Until it is adopted, hooks treat it as any other foreign object.
    if (composed != null && !Need.isForeign(object)) {
      String name = ObjectRefs.describe(object.getRef());
      Sighting live = object.getLive();
      for (HookRun run : composed.getRuns()) {
        Reactions.flagRun(flags, run, object.getRef(), live == null ? null : live.getUnhealthy());
      }
      composed
          .getWithheld()
          .forEach(plugin -> flags.put(Flag.Withheld.of(plugin), "would change " + name));
      if (object.getInFlight() == null
          && (need instanceof Need.Nothing || (need instanceof Need.Held held && held.drift()))) {
        composed.setUnapplied(List.of());
      }
      for (String plugin :
          composed.getUnapplied().stream()
              .filter(each -> member.installations.get(each) != null)
              .toList()) {
        if (object.getError() != null) {
          flags.put(Flag.Failed.of(plugin), object.getError());
        } else if (need instanceof Need.Held) {
          flags.put(
              Flag.Blocked.of(plugin),
              "%s belongs to the plugin %s, which is paused"
                  .formatted(name, Claims.speaker(object).getPlugin()));
        } else {
          flags.put(Flag.Writing.of(plugin), name);
        }
      }
    }
    object.setFlags(
        new Flags(member)
            .set(Identity.of(object.getRef()), object.getRef(), object.getFlags(), flags));
  }

  private void stopExpectingIfComplete(TrackedObject object) {
    Text live =
        object.getExpectsHooksUntil() == 0 ? null : member.live.get(Identity.of(object.getRef()));
    if (live != null && !lacksGuestsOf(Json.parse(live.getValue()), object)) {
      object.setExpectsHooksUntil(0);
    }
  }

  /** Whether the live object bears the work of a plugin whose hooks are not in the manifest. */
  static boolean lacksGuestsOf(JsonNode live, TrackedObject object) {
    String guests = live.at("/metadata/annotations").path(WellKnownKeys.HOOKED_BY).asString("");
    return !guests.isEmpty() && !namesIn(object).containsAll(List.of(guests.split(",", -1)));
  }

  private static List<String> plugins(List<Contribution> contributions) {
    return contributions.stream().map(Contribution::plugin).distinct().toList();
  }
}
