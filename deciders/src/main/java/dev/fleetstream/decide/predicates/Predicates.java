package dev.fleetstream.decide.predicates;

import static dev.fleetstream.decide.predicates.ChangePredicate.differenceIn;

import dev.fleetstream.decide.health.Health;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Hook;
import java.util.List;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The predicates that Fleetstream knows by name. */
public final class Predicates {
  private Predicates() {}

  /** The object was created, deleted or replaced, or its deletion began or advanced. */
  public static ChangePredicate lifecycleChanged() {
    return differenceIn(
        "Lifecycle",
        object ->
            List.of(
                object.at("/metadata/uid"),
                object.at("/metadata/deletionTimestamp").isMissingNode()
                    ? "live"
                    : object.at("/metadata/finalizers").toString()));
  }

  /** A field that Fleetstream owns was changed, removed or taken over. */
  public static ChangePredicate ownedFieldsChanged() {
    return differenceIn("OwnedFields", Ownership::fingerprint);
  }

  public static ChangePredicate healthChanged() {
    return differenceIn(
        "Health", object -> List.of(Health.problem(object), Health.hasRunToEnd(object)));
  }

  /** What a hook's "changes" stand for. An object that comes, goes or is replaced always passes. */
  public static ChangePredicate of(List<Hook.Aspect> aspects) {
    ChangePredicate any =
        ChangePredicate.anyOf(aspects.stream().map(Predicates::of).toArray(ChangePredicate[]::new));
    ChangePredicate replaced = differenceIn("Uid", object -> object.at("/metadata/uid"));
    return new ChangePredicate(any.name(), any.test().or(replaced.test()));
  }

  private static ChangePredicate of(Hook.Aspect aspect) {
    return differenceIn(
        aspect.name(),
        object ->
            switch (aspect) {
              case Generation -> generation(object);
              case Labels -> Json.strings(object.at("/metadata/labels"));
              case Annotations -> Json.strings(object.at("/metadata/annotations"));
              case Status -> object.path("status");
              case ResourceVersion -> object.at("/metadata/resourceVersion");
            });
  }

  /** ConfigMaps, Secrets and Roles have none, so their content stands in. */
  private static JsonNode generation(JsonNode object) {
    return object.at("/metadata/generation").isNumber()
        ? object.at("/metadata/generation")
        : Json.object().setAll((ObjectNode) object).without(List.of("metadata", "status"));
  }

  /** Anything but status and the server's bookkeeping changed. */
  public static ChangePredicate contentChanged() {
    return differenceIn("Content", ObjectDiff::content);
  }
}
