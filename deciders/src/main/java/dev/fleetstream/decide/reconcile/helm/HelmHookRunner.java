package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.HookControls;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.avro.state.RunningHelmHook;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.reconcile.judge.Judge;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Runs the Helm hooks of a release's present phase, one at a time. */
public record HelmHookRunner(
    ClusterTables tables,
    ReleaseStates states,
    HelmHookTable table,
    HelmHookObjects objects,
    Judge judge,
    String plugin) {
  /** The record of a Helm hook that starts now. */
  static RunningHelmHook running(
      ClusterTables tables, String plugin, RenderedHelmHook hook, ObjectRef ref, String hash) {
    return new RunningHelmHook(
        hook.getKey(),
        ref,
        hash,
        Installations.renderedRevision(tables.installation(plugin)),
        tables.step.now(),
        null,
        false);
  }

  /**
   * Takes in the plugin's annotations for Helm hooks. A new value of the retry annotation runs the
   * failed ones again.
   */
  public void setControls(@Nullable HookControls controls) {
    HookControls before = states.state().getHookControls();
    states.state().setHookControls(controls);
    if (controls != null
        && !controls.getRetry().isEmpty()
        && (before == null || !before.getRetry().equals(controls.getRetry()))) {
      states.all().stream()
          .filter(
              release -> release.getRunning() != null && release.getRunning().getFailure() != null)
          .forEach(this::retry);
    }
  }

  /**
   * A render with the same stamp has come during a run. The running Helm hook starts again only if
   * the render has changed it, and it was refused or the revision is new.
   */
  void rendered(ReleaseState release) {
    RunningHelmHook running = release.getRunning();
    if (running == null) {
      return;
    }
    boolean changed =
        table.of(release).stream()
            .filter(hook -> hook.getKey().equals(running.getKey()))
            .noneMatch(
                hook ->
                    hook.getClaim() != null && hook.getClaim().getHash().equals(running.getHash()));
    boolean refused =
        current(release).filter(hook -> hook.object().getWrites().getError() != null).isPresent();
    if (changed
        && (refused
            || running.getRevision()
                != Installations.renderedRevision(tables.installation(plugin)))) {
      retry(release);
    }
  }

  /**
   * Returns whether all Helm hooks of the phase have succeeded, and their delete policies have been
   * carried out.
   */
  boolean runPhase(ReleaseState release) {
    if (!endRunning(release)) {
      return false;
    }
    RenderedHelmHook next = table.next(release).orElse(null);
    if (next != null) {
      if (next.getClaim() != null) {
        start(next, release);
      }
      return false;
    }
    objects.deleteSucceeded(release);
    judge.run();
    return release.getDone().isEmpty() || !Installations.isApplying(tables.installation(plugin));
  }

  /** The failure is kept apart from its object, which may go at any time. */
  void noteFailure(ReleaseState release) {
    RunningHelmHook running = release.getRunning();
    HelmHookObjects.Claimed hook =
        running == null || running.getFailure() != null ? null : current(release).orElse(null);
    LiveState live = hook == null ? null : hook.object().getLive();
    if (running == null
        || hook == null
        || live == null
        || !live.getFailed()
        || !live.getHash().equals(hook.claim().getHash())) {
      return;
    }
    boolean deleted = hook.is(HelmHook::deletedOnFailure);
    running.setFailure(requireNonNullElse(live.getUnhealthy(), "it has failed"));
    running.setStays(!deleted && !Health.deletesItself(objects.live(hook)));
    objects.setRole(hook, deleted ? HelmHookRole.Spent : HelmHookRole.Ended);
    objects.deleteSucceeded(release);
  }

  /** Returns false while the release has to wait for the running Helm hook. */
  private boolean endRunning(ReleaseState release) {
    RunningHelmHook running = release.getRunning();
    if (running == null) {
      return true;
    }
    Optional<HelmHookObjects.Claimed> current = current(release);
    if (running.getFailure() != null) {
      // Deleting a failed one asks for another run.
      if (!running.getStays()
          || current.filter(hook -> TrackedObjects.exists(hook.object())).isPresent()) {
        return false;
      }
      retry(release);
    } else if (current.isEmpty()) {
      release.setRunning(null);
    } else if (hasSucceeded(current.get())) {
      release.setDone(
          Stream.concat(release.getDone().stream(), Stream.of(running.getKey())).toList());
      boolean lasts = !HelmStates.isLeaving(release) && current.get().is(HelmHook::lasts);
      objects.stop(release, lasts ? HelmHookRole.Lasting : HelmHookRole.Ended);
    } else {
      return false;
    }
    return true;
  }

  private void start(RenderedHelmHook hook, ReleaseState release) {
    release.setRunning(
        running(
            tables,
            plugin,
            hook,
            objects.start(hook, release),
            requireNonNull(hook.getClaim()).getHash()));
    if (HelmStates.isLeaving(release)) {
      tables
          .step
          .timers()
          .set(
              tables.step.now() + HelmHookStatus.TIMEOUT_MILLIS,
              ReconcileTimer.JUDGE_PLUGIN,
              plugin);
    }
  }

  private boolean hasSucceeded(HelmHookObjects.Claimed hook) {
    if (!Claims.primary(hook.object()).getPlugin().equals(plugin)
        || !hook.claim().getConditions().contains(ObjectCondition.HEALTHY.name())) {
      return false;
    }
    // A queue may suspend a Job until there is room for it. That is healthy, but no success.
    JsonNode live = objects.live(hook);
    return !hook.is(HelmHook::task)
        || !live.at("/spec/suspend").asBoolean(false)
        || live.path("status").has("completionTime");
  }

  /**
   * The running Helm hook runs again, after those that a policy has deleted, as it may need them.
   */
  private void retry(ReleaseState release) {
    if (requireNonNull(release.getRunning()).getFailure() != null) {
      Set<String> deleted =
          table.of(release).stream()
              .filter(RenderedHelmHook::getDeletedOnSuccess)
              .map(RenderedHelmHook::getKey)
              .collect(Collectors.toSet());
      release.setDone(release.getDone().stream().filter(key -> !deleted.contains(key)).toList());
    }
    objects.stop(release, HelmHookRole.Spent);
  }

  private Optional<HelmHookObjects.Claimed> current(ReleaseState release) {
    return Optional.ofNullable(release.getRunning())
        .flatMap(running -> objects.find(Identity.of(running.getRef())));
  }
}
