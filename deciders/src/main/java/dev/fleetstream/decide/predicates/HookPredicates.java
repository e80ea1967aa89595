package dev.fleetstream.decide.predicates;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Hook;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The predicates that a hook names in its "changes". They decide whether a change of a target
 * triggers it.
 */
public final class HookPredicates {
  private HookPredicates() {}

  /** An object that comes, goes or is replaced always passes. */
  public static ChangePredicate<Change> of(List<Hook.Aspect> aspects) {
    ChangePredicate<Change> any =
        ChangePredicate.anyOf(aspects.stream().map(HookPredicates::of).toList());
    return new ChangePredicate<>(
        any.name(),
        change -> any.passes(change) || change.differsIn(object -> object.at("/metadata/uid")));
  }

  private static ChangePredicate<Change> of(Hook.Aspect aspect) {
    return new ChangePredicate<>(
        aspect.name(),
        change ->
            change.differsIn(
                object ->
                    switch (aspect) {
                      case Generation -> generation(object);
                      case Labels -> Json.strings(object.at("/metadata/labels"));
                      case Annotations -> Json.strings(object.at("/metadata/annotations"));
                      case Status -> object.path("status");
                      case ResourceVersion -> object.at("/metadata/resourceVersion");
                    }));
  }

  /** ConfigMaps, Secrets and Roles have no generation, so their content stands in. */
  private static JsonNode generation(JsonNode object) {
    return object.at("/metadata/generation").isNumber()
        ? object.at("/metadata/generation")
        : Json.object().setAll((ObjectNode) object).without(List.of("metadata", "status"));
  }
}
