package dev.fleetstream.decide.reconcile.state.inventory;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.DriftRules;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.drift.DriftPolicy;
import dev.fleetstream.decide.drift.IgnoreRules;
import dev.fleetstream.decide.drift.Placeholders;
import dev.fleetstream.decide.drift.ProviderEdits;
import dev.fleetstream.decide.drift.UntrackedFields;
import dev.fleetstream.decide.reconcile.compose.DesiredManifests;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.fields.FieldPatterns;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import tools.jackson.core.JsonPointer;

/** Works out which of an owned object's differences from its last apply are drift. */
public record DriftChecks(ClusterTables tables, DesiredManifests manifests) {
  private static final DriftRules NO_RULES = new DriftRules(List.of(), List.of(), null);

  /** Call it before the last seen version is replaced by one with another fingerprint. */
  void keepBaseline(TrackedObject object) {
    Applied applied = object.getApplied();
    if (applied != null
        && applied.getUid().equals(TrackedObjects.uid(object))
        && applied.getFingerprint().equals(requireNonNull(object.getLive()).getFingerprint())) {
      String id = Identity.of(object.getRef());
      tables.baselines.put(id, tables.live.text(id));
    }
  }

  /** Puts the result in the object's live state. */
  void check(TrackedObject object) {
    if (!TrackedObjects.exists(object)) {
      return;
    }
    LiveState live = requireNonNull(object.getLive());
    live.setDriftIgnored(false);
    live.setForeignMetadata(List.of());
    PluginClaim winner = Claims.winner(object).orElse(null);
    if (winner == null) {
      return;
    }
    String id = Identity.of(object.getRef());
    DriftRules rules = requireNonNullElse(winner.getDriftRules(), NO_RULES);
    boolean untracked =
        live.getLabelled() && live.getFingerprint().isEmpty() && !Claims.isPassive(winner);
    live.setUntrackedFields(
        untracked
            ? UntrackedFields.hash(manifests.of(object, winner), tables.live.require(id), rules)
            : null);
    if (tables.baselines.has(id)) {
      live.setDriftIgnored(isIgnored(object, winner, rules));
    }
    if (rules.getPreserve() != null) {
      live.setForeignMetadata(DriftPolicy.foreignMetadata(tables.live.require(id), rules));
    }
  }

  private boolean isIgnored(TrackedObject object, PluginClaim winner, DriftRules rules) {
    String id = Identity.of(object.getRef());
    List<JsonPointer> placeholders = Placeholders.in(manifests.of(object, winner));
    List<String> providerEdits =
        ProviderEdits.appliesTo(object.getRef())
            ? ProviderEdits.since(tables.baselines.require(id), tables.live.require(id))
            : List.of();
    return (winner.getDriftRules() != null || !placeholders.isEmpty() || !providerEdits.isEmpty())
        && new IgnoreRules(rules, tables.live.require(id))
            .coverChangesSince(
                tables.baselines.require(id), placeholders, new FieldPatterns(providerEdits));
  }
}
