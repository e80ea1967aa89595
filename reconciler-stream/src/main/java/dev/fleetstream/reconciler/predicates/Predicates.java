package dev.fleetstream.reconciler.predicates;

import static dev.fleetstream.reconciler.predicates.ChangePredicate.differenceIn;

import dev.fleetstream.reconciler.health.Health;
import dev.fleetstream.schemas.json.ObjectDiff;
import dev.fleetstream.schemas.kube.Ownership;
import java.util.List;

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

  /** Anything but status and the server's bookkeeping changed. */
  public static ChangePredicate contentChanged() {
    return differenceIn("Content", ObjectDiff::content);
  }
}
