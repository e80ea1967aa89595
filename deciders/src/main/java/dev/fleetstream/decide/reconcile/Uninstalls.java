package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.HookControls;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * Takes a Helm release off a cluster. Its delete hooks start only once nothing can stop the
 * removal, and the plugin prunes nothing until the pre-delete hooks have succeeded.
 */
record Uninstalls(Member member, Inventory inventory, String plugin) {
  /** Call it before the release's objects are released. */
  void begin(ReleaseState release, long since) {
    if (ReleaseStates.isLeaving(release)) {
      return;
    }
    objects().stop(release, HookRole.Ended);
    List<HookObjects.Claimed> hooks = objects().of(release);
    if (hooks.isEmpty() && !hasDeleteHooks(release)) {
      states().remove(release);
      return;
    }
    hooks.stream()
        .filter(hook -> hook.role() != HookRole.Spent)
        .forEach(hook -> objects().become(hook, HookRole.Ended));
    List<TrackedObject> own =
        new Releases(member, inventory, plugin)
            .objectsOf(release).stream().filter(inventory::isPrunable).toList();
    release.setObjects(own.stream().map(object -> Identity.of(object.getRef())).toList());
    // A release that was never installed or adopted may be Helm's, and running.
    release.setInstalled(
        (release.getInstalled()
                || own.stream()
                    .anyMatch(object -> HookRoles.exists(object) && !Need.isForeign(object)))
            && !livesOn(release, Need::isForeign));
    release.setOperation(ReleaseStates.DELETE);
    release.setPhase(ChartPhase.Probing);
    release.setDone(List.of());
    release.setReleased(since);
  }

  /** The plugin has the release again. */
  void cancel(ReleaseState release) {
    objects().stop(release, HookRole.Spent);
    if (release.getPhase() == ChartPhase.Applying || release.getPhase() == ChartPhase.After) {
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
    return !Dispatcher.holdsBackPruning(member.installations.require(plugin))
        && new PruneGate(member, inventory)
            .allowsUninstall(
                plugin,
                release.getReleased(),
                release.getObjects().isEmpty()
                    ? new HookTable(member, plugin)
                        .of(release).stream().map(hook -> Identity.of(hook.getRef())).toList()
                    : release.getObjects());
  }

  /** Why no more of its delete hooks run; empty if they do. */
  Optional<String> exemption(ReleaseState release) {
    HookControls controls = member.installations.require(plugin).getHookControls();
    if (controls != null && controls.getSkipDelete()) {
      return Optional.of("the annotation " + WellKnownKeys.SKIP_DELETE_HOOKS + " says so");
    }
    if (!release.getInstalled()) {
      return Optional.of("the plugin has not installed it");
    }
    if (controls != null
        && controls.getUnattended()
        && new HookStatus(member, plugin).trouble(release).isPresent()) {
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
      member.step.note(
          Finding.Ignored,
          "no more delete hooks of the release " + release.getName() + " run, as " + why,
          null,
          plugin,
          null);
    }
    objects().stop(release, HookRole.Spent);
    finish(release);
  }

  void finish(ReleaseState release) {
    Optional<String> successor = successor(release);
    for (HookObjects.Claimed hook : objects().of(release)) {
      if (hook.role() != HookRole.Spent) {
        successor.ifPresent(other -> new HookObjects(member, inventory, other).inherit(hook));
        objects().letGo(hook, release.getReleased());
      }
    }
    states().remove(release);
  }

  private boolean isTakenOver(ReleaseState release) {
    return successor(release).isPresent()
        || livesOn(
            release,
            object ->
                Claims.winner(object)
                    .filter(claim -> claim.getHook() == HookRole.None)
                    .isPresent());
  }

  /**
   * Whether one of its workloads stays, or all of its objects do. To share a few others is no
   * takeover.
   */
  private boolean livesOn(ReleaseState release, Predicate<TrackedObject> stays) {
    List<TrackedObject> staying =
        release.getObjects().stream()
            .flatMap(id -> Stream.ofNullable(member.objects.get(id)))
            .filter(stays)
            .toList();
    return staying.stream().anyMatch(object -> Health.rollsOut(object.getRef()))
        || (!staying.isEmpty() && staying.size() == release.getObjects().size());
  }

  /** Another plugin that has a release of this name in this namespace. */
  private Optional<String> successor(ReleaseState release) {
    return member.installations.ids().stream()
        .filter(other -> !other.equals(plugin))
        .filter(
            other ->
                new ReleaseStates(member, other)
                    .find(release.getName())
                    .filter(
                        theirs ->
                            !ReleaseStates.isLeaving(theirs)
                                && Objects.equals(theirs.getNamespace(), release.getNamespace()))
                    .isPresent())
        .findFirst();
  }

  private boolean hasDeleteHooks(ReleaseState release) {
    return new HookTable(member, plugin)
        .of(release).stream()
            .flatMap(hook -> hook.getEvents().stream())
            .anyMatch(event -> event.endsWith(ReleaseStates.DELETE));
  }

  private ReleaseStates states() {
    return new ReleaseStates(member, plugin);
  }

  private HookObjects objects() {
    return new HookObjects(member, inventory, plugin);
  }
}
