package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.core.Phrases;
import dev.fleetstream.reconciler.health.Health;
import dev.fleetstream.reconciler.render.Expressions;
import dev.fleetstream.reconciler.render.Identity;
import dev.fleetstream.reconciler.render.Variables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * Judges the health of a plugin's own objects, by the rule that their claim has or else by the
 * conventions.
 */
record Checkups(Member member, Expressions expressions) {
  Optional<String> problem(TrackedObject object, JsonNode live) {
    PluginClaim claim = Claims.winner(object).orElse(null);
    if (claim != null && claim.getHook() != HookRole.None) {
      return claim.getHook() == HookRole.Running ? Health.ofHook(live) : Optional.empty();
    }
    String rule = claim == null ? null : claim.getHealth();
    return rule == null ? Health.problem(live) : Health.staleness(live).or(() -> test(rule, live));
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
