package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.state.Availability;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.decide.health.StatusWait;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Judges the health of a plugin's own objects, by the rule that their claim has or else by the
 * conventions.
 */
record Checkups(Member member, Expressions expressions) {
  /** A timer: the wait for an object's status, or for its Pods, ends. */
  static final String STATUS_DUE = "status-due";

  Optional<String> problem(TrackedObject object, JsonNode live) {
    PluginClaim claim = Claims.winner(object).orElse(null);
    if (claim != null && claim.getHook() != HookRole.None) {
      return claim.getHook() == HookRole.Running ? Health.ofHook(live) : Optional.empty();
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
    if (new StorageClasses(member).bindsOnFirstUse(live) && Health.isUnusedClaim(live)) {
      return Optional.empty();
    }
    return PodAvailability.problem(availability, live, member.step.now())
        .or(
            () ->
                Optional.of("its controller has not reported on it yet")
                    .filter(unused -> object.getStatusDue() > member.step.now()));
  }

  /** Call it before the object's new version takes the place of the last seen. */
  void awaitStatus(TrackedObject object, JsonNode next) {
    ApiResource api = member.apis.get(Identity.api(object.getRef()));
    if (api == null || !api.getHasStatus() || !StatusWait.appliesTo(next)) {
      object.setStatusDue(0);
      return;
    }
    String id = Identity.of(object.getRef());
    Text last = member.live.get(id);
    long due =
        StatusWait.due(
            last == null ? null : Json.parse(last.getValue()),
            next,
            object.getStatusDue(),
            member.step.now());
    if (due != 0 && due != object.getStatusDue()) {
      member.step.timers().set(due, STATUS_DUE, id);
    }
    object.setStatusDue(due);
  }

  /** Call it before the object's new version takes the place of the last seen. */
  @Nullable Availability availability(TrackedObject object, JsonNode next) {
    Sighting known = object.getLive();
    return PodAvailability.appliesTo(object.getRef())
        ? new Availabilities(member.step, member.live, STATUS_DUE)
            .next(
                Identity.of(object.getRef()), known == null ? null : known.getAvailability(), next)
        : null;
  }

  /** For when the time or another object has changed the verdict. */
  void recheck(String id, Inventory inventory) {
    TrackedObject object = member.objects.get(id);
    if (object != null) {
      inventory.attempt(
          id,
          () -> {
            repeat(object);
            inventory.review(object);
          });
    }
  }

  /** What {@link #problem} takes from the claims. */
  static List<Object> criteria(TrackedObject object) {
    return Claims.winner(object)
        .map(claim -> List.<Object>of(claim.getHook(), String.valueOf(claim.getHealth())))
        .orElse(List.of());
  }

  /** For when the claims have changed, and the object has not. */
  void repeat(TrackedObject object) {
    Sighting sighting = object.getLive();
    Text live = member.live.get(Identity.of(object.getRef()));
    if (sighting != null && live != null) {
      sighting.setUnhealthy(problem(object, Json.parse(live.getValue())).orElse(null));
    }
  }

  /**
   * A field that the controller has not written yet is an error to CEL, and plain ill health here.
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
