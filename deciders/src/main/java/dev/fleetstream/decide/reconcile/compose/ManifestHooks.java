package dev.fleetstream.decide.reconcile.compose;

import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.state.ComposedManifest;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.edits.Contribution;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.Composition;
import dev.fleetstream.decide.hooks.HookRuns;
import dev.fleetstream.decide.hooks.HookTrigger;
import dev.fleetstream.decide.hooks.UnhookedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.UnaryOperator;

/**
 * Composes other plugins' hooks into the manifest of an owned object, so that the object has one
 * writer.
 */
public record ManifestHooks(ClusterTables tables, HookRegistry registry) {
  /** Returns whether hooks apply to the object, and make something else of it than before. */
  public boolean compose(TrackedObject object, HookTrigger trigger) {
    String id = Identity.of(object.getRef());
    PluginClaim winner = Claims.winner(object).filter(claim -> !claim.getImplicit()).orElse(null);
    List<ActiveHook> hooks =
        registry.on(object.getRef()).stream()
            .filter(
                hook ->
                    hook.alters()
                        && Claims.of(object, hook.plugin())
                            .filter(claim -> Claims.isActive(claim) && !claim.getImplicit())
                            .isEmpty())
            .toList();
    if (winner == null || (hooks.isEmpty() && object.getComposed() == null)) {
      if (object.getComposed() != null) {
        object.setComposed(null);
        tables.composed.remove(id);
      }
      return false;
    }
    ComposedManifest earlier =
        requireNonNullElse(object.getComposed(), ComposedManifest.newBuilder().build());
    UnhookedObject unhooked =
        UnhookedObject.ofManifest(
            tables.manifests.under(winner.getPlugin()).copy(id),
            Contribution.fromJson(Json.parse(earlier.getContributions())));
    HookRegistry.Evaluation evaluation =
        registry.evaluate(
            unhooked, hooks, List.of(), earlier.getRuns(), trigger, UnaryOperator.identity());
    evaluation.unpaused().runs().stream()
        .filter(run -> !evaluation.withheld().contains(run.getPlugin()))
        .forEach(HookRuns::finish);
    Composition result = evaluation.allowed();
    String hash = "";
    tables.composed.remove(id);
    if (!result.contributions().isEmpty()) {
      result
          .object()
          .withObjectProperty("metadata")
          .withObjectProperty("annotations")
          .put(
              WellKnownKeys.HOOKED_BY,
              result.contributions().stream()
                  .map(Contribution::plugin)
                  .distinct()
                  .collect(joining(",")));
      tables.composed.put(id, Json.write(result.object()));
      hash = Sha256.of(result.object()).substring(0, 32);
    }
    SortedSet<String> unapplied = new TreeSet<>(earlier.getUnapplied());
    unapplied.addAll(result.changed());
    object.setComposed(
        new ComposedManifest(
            hash,
            Json.write(Contribution.toJson(result.contributions())),
            evaluation.unpaused().runs(),
            List.copyOf(unapplied),
            evaluation.withheld()));
    return !hash.equals(earlier.getHash());
  }

  /** The object has all the hooks' changes. */
  public static void markApplied(ComposedManifest composed) {
    composed.setUnapplied(List.of());
  }
}
