package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.HookControls;
import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RunningHook;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * Runs the hooks of each of a plugin's Helm releases one at a time, before and after its objects.
 */
record ChartHooks(Member member, Inventory inventory, String plugin) {
  /** Takes each release as far as it can go. */
  void advance() {
    Installation installation = member.installations.get(plugin);
    if (installation == null) {
      return;
    }
    objects().dropSpent();
    for (ReleaseState release : new ReleaseStates(member, plugin).all()) {
      // Even during a pause, or a TTL would take the Job away unnoticed.
      noteFailure(release);
      if (release.getPhase() == null
          || installation.getStale()
          || installation.getPaused() != null) {
        continue;
      }
      if (ReleaseStates.isLeaving(release)) {
        uninstall(release, installation);
      } else {
        install(release, installation);
      }
    }
    objects().dropSpent();
  }

  void control(@Nullable HookControls controls) {
    Installation installation = member.installations.require(plugin);
    HookControls before = installation.getHookControls();
    installation.setHookControls(controls);
    if (controls != null
        && !controls.getRetry().isEmpty()
        && (before == null || !before.getRetry().equals(controls.getRetry()))) {
      new ReleaseStates(member, plugin)
          .all().stream()
              .filter(
                  release ->
                      release.getRunning() != null && release.getRunning().getFailure() != null)
              .forEach(this::retry);
    }
  }

  /**
   * A render has come during a run, with the same stamp. A hook that has been made starts again
   * only if a new revision has changed it, as a patch that mends it does.
   */
  void rendered(ReleaseState release) {
    RunningHook running = release.getRunning();
    if (running == null) {
      return;
    }
    boolean changed =
        new HookTable(member, plugin)
            .of(release).stream()
                .filter(hook -> hook.getKey().equals(running.getKey()))
                .noneMatch(
                    hook ->
                        hook.getClaim() != null
                            && hook.getClaim().getHash().equals(running.getHash()));
    boolean refused = current(release).filter(hook -> hook.object().getError() != null).isPresent();
    if (changed && (refused || running.getRevision() != revision())) {
      retry(release);
    }
  }

  private void install(ReleaseState release, Installation installation) {
    if (release.getPhase() == ChartPhase.Probing
        && isIdle(installation)
        && hasDefinitions(installation)
        && new Releases(member, inventory, plugin).probe(release)) {
      if (release.getOperation() == null) {
        Releases.finish(release);
        reviewAll();
      } else {
        release.setPhase(ChartPhase.Before);
        noteFailure(release);
        if (!release.getInstalled()) {
          // No dry run that is still due, or has failed, counts any longer.
          reviewAll();
        }
      }
    }
    if (release.getPhase() == ChartPhase.Before && runHooks(release, installation)) {
      release.setInstalled(true);
      enter(ChartPhase.Applying, release);
      reviewAll();
    }
    if (release.getPhase() == ChartPhase.Applying
        && isIdle(installation)
        && !Dispatcher.holdsBackPruning(installation)
        && Slot.TERMINATING.countIn(installation) == 0) {
      enter(ChartPhase.After, release);
    }
    if (release.getPhase() == ChartPhase.After && runHooks(release, installation)) {
      Releases.finish(release);
    }
  }

  private void uninstall(ReleaseState release, Installation installation) {
    Uninstalls uninstalls = new Uninstalls(member, inventory, plugin);
    if (release.getPhase() == ChartPhase.Probing) {
      if (!isIdle(installation) || !uninstalls.isCertain(release)) {
        return;
      }
      enter(ChartPhase.Before, release);
    } else if (release.getPhase() == ChartPhase.Applying) {
      if (Slot.unfinished(installation, 0, Rank.COUNT) > 0) {
        return;
      }
      enter(ChartPhase.After, release);
    }
    Optional<String> exemption = uninstalls.exemption(release);
    if (exemption.isPresent()) {
      uninstalls.skip(release, exemption.get());
    } else if (runHooks(release, installation)) {
      if (release.getPhase() == ChartPhase.Before) {
        enter(ChartPhase.Applying, release);
        uninstall(release, installation);
      } else {
        uninstalls.finish(release);
      }
    }
  }

  /**
   * Returns whether all hooks of the phase have succeeded, and their policies have been carried
   * out.
   */
  private boolean runHooks(ReleaseState release, Installation installation) {
    RunningHook running = release.getRunning();
    if (running != null) {
      Optional<HookObjects.Claimed> current = current(release);
      if (running.getFailure() != null) {
        if (!running.getStays()
            || current.filter(hook -> HookRoles.exists(hook.object())).isPresent()) {
          return false;
        }
        retry(release);
      } else if (current.isEmpty()) {
        release.setRunning(null);
      } else if (hasSucceeded(current.get())) {
        release.setDone(
            Stream.concat(release.getDone().stream(), Stream.of(running.getKey())).toList());
        boolean lasts = !ReleaseStates.isLeaving(release) && current.get().is(HelmHook::lasts);
        objects().stop(release, lasts ? HookRole.Lasting : HookRole.Ended);
      } else {
        return false;
      }
    }
    ChartHook next = new HookTable(member, plugin).next(release).orElse(null);
    if (next != null) {
      if (next.getClaim() != null) {
        start(next, release);
      }
      return false;
    }
    objects().deleteSucceeded(release);
    return release.getDone().isEmpty() || isIdle(installation);
  }

  private void start(ChartHook hook, ReleaseState release) {
    long now = member.step.now();
    release.setRunning(
        new RunningHook(
            hook.getKey(),
            objects().start(hook, release),
            requireNonNull(hook.getClaim()).getHash(),
            revision(),
            now,
            null,
            false));
    if (ReleaseStates.isLeaving(release)) {
      member.step.timers().set(now + HookStatus.PATIENCE_MILLIS, Replacements.NUDGE, plugin);
    }
  }

  private boolean hasSucceeded(HookObjects.Claimed hook) {
    if (!Claims.speaker(hook.object()).getPlugin().equals(plugin)
        || !hook.claim().getSlots().contains(Slot.HEALTHY.name())) {
      return false;
    }
    // A queue may suspend a Job until there is room for it. That is healthy, but no success.
    JsonNode live = objects().live(hook);
    return !hook.is(HelmHook::task)
        || !live.at("/spec/suspend").asBoolean(false)
        || live.path("status").has("completionTime");
  }

  /** The failure is kept apart from its object, which may go at any time. */
  private void noteFailure(ReleaseState release) {
    RunningHook running = release.getRunning();
    HookObjects.Claimed hook =
        running == null || running.getFailure() != null ? null : current(release).orElse(null);
    Sighting live = hook == null ? null : hook.object().getLive();
    if (running == null
        || hook == null
        || live == null
        || !live.getFailed()
        || !live.getHash().equals(hook.claim().getHash())) {
      return;
    }
    boolean deleted = hook.is(HelmHook::deletedOnFailure);
    running.setFailure(requireNonNullElse(live.getUnhealthy(), "it has failed"));
    running.setStays(!deleted && !Health.deletesItself(objects().live(hook)));
    objects().become(hook, deleted ? HookRole.Spent : HookRole.Ended);
    objects().deleteSucceeded(release);
  }

  /** The hook runs again, after those that a policy has deleted, as it may need them. */
  private void retry(ReleaseState release) {
    RunningHook running = requireNonNull(release.getRunning());
    if (running.getFailure() != null) {
      Set<String> deleted =
          new HookTable(member, plugin)
              .of(release).stream()
                  .filter(ChartHook::getFleeting)
                  .map(ChartHook::getKey)
                  .collect(Collectors.toSet());
      release.setDone(release.getDone().stream().filter(key -> !deleted.contains(key)).toList());
    }
    objects().stop(release, HookRole.Spent);
  }

  /** CRDs and Namespaces go in before any hook, so one that is refused holds the hooks back. */
  private boolean hasDefinitions(Installation installation) {
    int stalled = Slot.FAILING.countIn(installation);
    return stalled == 0
        || inventory.objectsIn(plugin, Slot.FAILING, stalled).stream()
            .noneMatch(
                id ->
                    Rank.forApplying(member.objects.require(id).getRef()) == 0
                        && objects().find(id).isEmpty());
  }

  private Optional<HookObjects.Claimed> current(ReleaseState release) {
    return Optional.ofNullable(release.getRunning())
        .flatMap(running -> objects().find(Identity.of(running.getRef())));
  }

  private static void enter(ChartPhase phase, ReleaseState release) {
    release.setPhase(phase);
    release.setDone(List.of());
  }

  private static boolean isIdle(Installation installation) {
    return Slot.unfinished(installation, 0, Rank.FIRST_DELETE) == 0;
  }

  private int revision() {
    return Installer.renderedRevision(member.installations.require(plugin));
  }

  private void reviewAll() {
    inventory.objectsOf(plugin).forEach(inventory::reviewIfTracked);
  }

  private HookObjects objects() {
    return new HookObjects(member, inventory, plugin);
  }
}
