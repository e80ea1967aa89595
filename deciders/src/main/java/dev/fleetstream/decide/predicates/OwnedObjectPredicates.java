package dev.fleetstream.decide.predicates;

import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.kube.objects.PrunePolicy;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * Decide whether a new version of an owned object is judged. One that none of them passes is only
 * stored. So whatever the next action or the conditions read of a live object needs a predicate
 * here.
 */
public final class OwnedObjectPredicates {
  private static final ChangePredicate<ObjectUpdate> LIFECYCLE =
      new ChangePredicate<>(
          "Lifecycle", update -> update.isLifecycleStep() || update.json().after() == null);

  /** A field that Fleetstream owns was changed, removed or taken over. */
  private static final ChangePredicate<ObjectUpdate> OWNED_FIELDS =
      new ChangePredicate<>(
          "OwnedFields",
          update ->
              update.differsIn(LiveState::getFingerprint)
                  || update.differsIn(LiveState::getUntrackedFields)
                  || update.differsIn(LiveState::getDriftIgnored));

  public static final ChangePredicate<ObjectUpdate> HEALTH =
      new ChangePredicate<>(
          "Health",
          update ->
              update.differsIn(LiveState::getUnhealthy)
                  || update.differsIn(LiveState::getRollingOut)
                  || update.differsIn(LiveState::getFailed)
                  || update.json().differsIn(Health::problem)
                  || update.json().differsIn(Health::hasRunToEnd));

  /**
   * A label or annotation changed that steers Fleetstream, or that drift.foreignMetadata removes.
   */
  private static final ChangePredicate<ObjectUpdate> METADATA =
      new ChangePredicate<>(
          "Metadata",
          update ->
              update.differsIn(LiveState::getForeignMetadata)
                  || update.differsIn(LiveState::getLabelled)
                  || update.differsIn(LiveState::getHash)
                  || update.differsIn(LiveState::getOrphaned)
                  || update.differsIn(LiveState::getHelmHook)
                  || update.differsIn(LiveState::getDefinitionOwner)
                  || update.json().differsIn(PrunePolicy::allows));

  /** A dry run holds for one resourceVersion only. */
  private static final ChangePredicate<ObjectUpdate> ADOPTION =
      new ChangePredicate<>("Adoption", ObjectUpdate::dryRunOutdated);

  private static final List<ChangePredicate<ObjectUpdate>> ALL =
      List.of(LIFECYCLE, OWNED_FIELDS, HEALTH, METADATA, ADOPTION);

  /** For the decision on an update that none of them passes. */
  public static final String NAMES =
      ALL.stream().map(ChangePredicate::name).collect(Collectors.joining(", "));

  private OwnedObjectPredicates() {}

  /** Empty if all of them stop the update. */
  public static Optional<ChangePredicate<ObjectUpdate>> firstPassed(ObjectUpdate update) {
    return ALL.stream().filter(predicate -> predicate.passes(update)).findFirst();
  }
}
