package dev.fleetstream.decide.reconcile.helm;

import dev.fleetstream.avro.HookControls;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.prune.PruneGate;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;

/**
 * Takes a Helm release off a cluster. Its delete hooks start only once nothing can stop the
 * removal, and the plugin prunes nothing until the pre-delete hooks have succeeded.
 */
record Uninstalls(
    ClusterTables tables,
    Inventory inventory,
    PruneGate pruneGate,
    ReleaseStates states,
    HelmHookTable table,
    HelmHookObjects objects,
    HelmHookStatus status,
    String plugin) {
  /** Call it before the release's objects are dropped. */
  void begin(ReleaseState release, long since) {
    if (HelmStates.isLeaving(release)) {
      return;
    }
    objects.stop(release, HelmHookRole.Ended);
    List<HelmHookObjects.Claimed> hooks = objects.of(release);
    if (hooks.isEmpty() && !hasDeleteHooks(release)) {
      states.remove(release);
      return;
    }
    hooks.stream()
        .filter(hook -> hook.role() != HelmHookRole.Spent)
        .forEach(hook -> objects.setRole(hook, HelmHookRole.Ended));
    List<TrackedObject> own =
        states.objectsOf(release).stream().filter(inventory::isPrunable).toList();
    release.setObjects(own.stream().map(object -> Identity.of(object.getRef())).toList());
    // A release that was never installed or adopted may be Helm's, and running.
    release.setInstalled(
        (release.getInstalled()
                || own.stream()
                    .anyMatch(
                        object ->
                            TrackedObjects.exists(object) && !TrackedObjects.isForeign(object)))
            && !survives(release, TrackedObjects::isForeign));
    release.setOperation(HelmStates.DELETE);
    release.setPhase(HelmPhase.Probing);
    release.setDone(List.of());
    release.setDroppedAt(since);
  }

  /** The plugin has the release again. */
  void cancel(ReleaseState release) {
    objects.stop(release, HelmHookRole.Spent);
    if (release.getPhase() == HelmPhase.Applying || release.getPhase() == HelmPhase.After) {
      release.setInstalled(false);
      release.setFinished("");
    }
    release.setOperation(null);
    release.setPhase(null);
    release.setDone(List.of());
    release.setObjects(List.of());
  }

  /**
   * Whether the removal is certain: no new content is missing, and no other plugin is about to take
   * the release.
   */
  boolean isCertain(ReleaseState release) {
    return !Installations.holdsBackPruning(tables.installation(plugin))
        && pruneGate.allowsUninstall(
            plugin,
            release.getDroppedAt(),
            release.getObjects().isEmpty()
                ? table.of(release).stream().map(hook -> Identity.of(hook.getRef())).toList()
                : release.getObjects());
  }

  /** Why no more of its delete hooks run; empty if they do. */
  Optional<String> exemption(ReleaseState release) {
    HookControls controls = states.state().getHookControls();
    if (controls != null && controls.getSkipDelete()) {
      return Optional.of("the annotation " + WellKnownKeys.SKIP_DELETE_HOOKS + " says so");
    }
    if (!release.getInstalled()) {
      return Optional.of("the plugin has not installed it");
    }
    if (controls != null && controls.getUnattended() && status.trouble(release).isPresent()) {
      return Optional.of("one cannot finish, and the FleetPlugin has gone");
    }
    // This reads all its objects, so it is asked only between hooks.
    return release.getRunning() == null && isTakenOver(release)
        ? Optional.of("it has been taken over")
        : Optional.empty();
  }

  /** Gives up the rest of its hooks. */
  void skip(ReleaseState release, String why) {
    if (hasDeleteHooks(release)) {
      tables.note(ReconcileReason.DeleteHooksSkipped.with(release.getName(), why), plugin);
    }
    objects.stop(release, HelmHookRole.Spent);
    finish(release);
  }

  void finish(ReleaseState release) {
    Optional<String> successor = successor(release);
    for (HelmHookObjects.Claimed hook : objects.of(release)) {
      if (hook.role() != HelmHookRole.Spent) {
        successor.ifPresent(other -> objects.passTo(other, hook));
        objects.drop(hook, release.getDroppedAt());
      }
    }
    states.remove(release);
  }

  private boolean isTakenOver(ReleaseState release) {
    return successor(release).isPresent()
        || survives(
            release,
            object ->
                Claims.winner(object)
                    .filter(claim -> claim.getHelmHook() == HelmHookRole.None)
                    .isPresent());
  }

  /**
   * Whether one of its workloads stays, or all of its objects do. To share a few others is no
   * takeover.
   */
  private boolean survives(ReleaseState release, Predicate<TrackedObject> stays) {
    List<TrackedObject> staying =
        release.getObjects().stream()
            .flatMap(id -> tables.findObject(id).stream())
            .filter(stays)
            .toList();
    return staying.stream().anyMatch(object -> Health.rollsOut(object.getRef()))
        || (!staying.isEmpty() && staying.size() == release.getObjects().size());
  }

  /** Another plugin that has a release of this name in this namespace. */
  private Optional<String> successor(ReleaseState release) {
    return tables.installations.ids().stream()
        .filter(other -> !other.equals(plugin))
        .filter(
            other ->
                HelmStates.find(tables.installation(other), release.getName())
                    .filter(
                        theirs ->
                            !HelmStates.isLeaving(theirs)
                                && Objects.equals(theirs.getNamespace(), release.getNamespace()))
                    .isPresent())
        .findFirst();
  }

  private boolean hasDeleteHooks(ReleaseState release) {
    return table.of(release).stream()
        .flatMap(hook -> hook.getEvents().stream())
        .anyMatch(event -> event.endsWith(HelmStates.DELETE));
  }
}
