package dev.fleetstream.decide.reconcile.state.inventory;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.state.Availability;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.decide.health.StatusWait;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.cluster.StorageClasses;
import dev.fleetstream.decide.reconcile.state.lifecycle.Availabilities;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Judges the health of an owned object, by its claim's rule or else by the conventions. */
public record HealthChecks(
    ClusterTables tables, StorageClasses storageClasses, Expressions expressions) {
  /** Empty if it is healthy. */
  Optional<String> problem(TrackedObject object, JsonNode live) {
    PluginClaim claim = Claims.winner(object).orElse(null);
    if (claim != null && claim.getHelmHook() != HelmHookRole.None) {
      return claim.getHelmHook() == HelmHookRole.Running
          ? Health.ofHelmHook(live)
          : Optional.empty();
    }
    String rule = claim == null ? null : claim.getHealth();
    Availability availability =
        object.getLive() == null ? null : object.getLive().getAvailability();
    if (rule != null) {
      // A later generation of what has been rolled out is an autoscaler's step.
      return Health.staleness(live)
          .filter(unused -> availability == null || !availability.getRolledOut())
          .or(() -> test(rule, live));
    }
    if (storageClasses.bindsOnFirstUse(live) && Health.isUnusedPvc(live)) {
      return Optional.empty();
    }
    long now = tables.step.now();
    return PodAvailability.problem(availability, live, now)
        .or(
            () ->
                Optional.of("its controller has not reported on it yet")
                    .filter(unused -> object.getStatusDue() > now));
  }

  /**
   * Until when a status is awaited, or 0. Call this and the next before the new version replaces
   * the last seen.
   */
  long statusDue(TrackedObject object, JsonNode next) {
    ApiResource api = tables.apis.get(Identity.api(object.getRef()));
    if (api == null || !api.getHasStatus() || !StatusWait.appliesTo(next)) {
      return 0;
    }
    long due =
        StatusWait.due(tables.lastSeen(object), next, object.getStatusDue(), tables.step.now());
    if (due != 0 && due != object.getStatusDue()) {
      tables.step.timers().set(due, ReconcileTimer.OBJECT_HEALTH, Identity.of(object.getRef()));
    }
    return due;
  }

  @Nullable Availability availability(TrackedObject object, JsonNode next) {
    return new Availabilities(tables, ObjectRole.OWNED)
        .next(
            object.getRef(),
            object.getLive() == null ? null : object.getLive().getAvailability(),
            next);
  }

  /** What {@link #problem} takes from the claims. */
  static List<Object> criteria(TrackedObject object) {
    return Claims.winner(object)
        .map(claim -> List.<Object>of(claim.getHelmHook(), String.valueOf(claim.getHealth())))
        .orElse(List.of());
  }

  /**
   * A field that the controller has not written yet is an error to CEL. Here it only means
   * unhealthy.
   */
  private Optional<String> test(String rule, JsonNode live) {
    try {
      return expressions.test(rule, Variables.ofObject(live))
          ? Optional.empty()
          : Optional.of("`" + Phrases.cut(rule, 200) + "` is false");
    } catch (FleetstreamException e) {
      return Optional.of(String.valueOf(e.getMessage()));
    }
  }
}
