package dev.fleetstream.decide.placement.rollout;

import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.plugins.RevisionStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.store.PlacementCounter;
import dev.fleetstream.decide.placement.store.PlacementTimer;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * Starts, stops and resumes a plugin's rollout, and schedules its reviews. {@link RolloutReview}
 * moves it from wave to wave.
 */
public final class Rollouts {
  /** Changes that come within this time share one review. */
  private static final long REVIEW_DELAY_MILLIS = 100;

  /** After a gap in the log, the watchers get this long to list the members. */
  private static final long RELIST_MILLIS = 10_000;

  private final Step step;
  private final BindingStore bindings;
  private final RevisionStore revisions;

  public Rollouts(Step step, BindingStore bindings, RevisionStore revisions) {
    this.step = step;
    this.bindings = bindings;
    this.revisions = revisions;
  }

  /** The latest revision starts at the first wave. */
  public void start(StoredPlugin plugin) {
    restart(plugin, plugin.latestRevision(), Phase.Progressing);
  }

  /**
   * Follows the annotations that undo and resume, and spec.rollout. Call it after any change of the
   * FleetPlugin.
   */
  public void followRequests(StoredPlugin plugin) {
    Progress progress = plugin.progress();
    Revision undoTo =
        request(plugin, WellKnownKeys.UNDO)
            .flatMap(
                number ->
                    plugin.entry().getRevisions().stream()
                        .filter(each -> number.equals("" + each.getNumber()))
                        .findFirst())
            .filter(Revision::getRolledOut)
            .orElse(null);
    boolean resumed =
        progress.getStopped() != 0
            && plugin.annotation(WellKnownKeys.RESUMED).equals("" + progress.getStopped());
    if (undoTo != null) {
      if (!progress.getUndone() || progress.getTarget() != undoTo.getNumber()) {
        rollBack(plugin, undoTo.getNumber(), "revision " + plugin.latestRevision() + " was undone")
            .setUndone(true);
      }
    } else if (progress.getUndone() || (resumed && progress.getPhase() == Phase.RolledBack)) {
      start(plugin);
    } else if (resumed) {
      resume(plugin);
    }
    if (plugin.isRollingOut() && plugin.spec().rollout().isEmpty()) {
      complete(plugin);
    }
    reviewSoon(plugin);
  }

  /** One of the binding's {@link Binding#signals} has changed. */
  public void bindingChanged(StoredPlugin plugin, Binding binding) {
    Progress progress = plugin.progress();
    if (binding.isUnhealthyInRollout()
        && progress.getWave().equals(binding.entry().getWave())
        && progress.getSoakedMillis() >= 0) {
      plugin.editProgress().setSoakedMillis(-1);
    }
    reviewSoon(plugin);
  }

  /**
   * The rollout, phase and wave in a status. A wave starts only once the hub's status names it, so
   * that it is known after a loss of Kafka's data.
   */
  public static String stage(JsonNode status) {
    return Json.text(status, "/rollout/id")
        + Json.text(status, "/rollout/phase")
        + Json.text(status, "/rollout/wave");
  }

  /** This status is being written to the hub, unless the hub has it already. */
  public void statusSent(StoredPlugin plugin, JsonNode status) {
    plugin.editProgress().setStageSent(stage(status));
  }

  /** The hub has the status that was last sent. */
  public void statusWritten(StoredPlugin plugin) {
    Progress progress = plugin.progress();
    if (!progress.getStageOnHub().equals(progress.getStageSent())) {
      plugin.editProgress().setStageOnHub(progress.getStageSent());
      reviewSoon(plugin);
    }
  }

  /** What was reported before now may be stale, so for a while no rollout ends or fails on it. */
  public void distrustHealth() {
    PlacementCounter.HEALTH_STALE_UNTIL.set(step, step.now() + RELIST_MILLIS);
  }

  public void reviewSoon(StoredPlugin plugin) {
    reviewAfter(REVIEW_DELAY_MILLIS, plugin);
  }

  /** For a REVIEW_ROLLOUT timer. Returns whether a review is to follow. */
  public boolean takeDueReview(StoredPlugin plugin) {
    if (plugin.progress().getReviewDue() == 0 || plugin.progress().getReviewDue() > step.now()) {
      return false;
    }
    plugin.editProgress().setReviewDue(0);
    // The end of a fan-out schedules another review.
    return plugin.spec().rollout().isPresent() && !plugin.isFanningOut() && canAdvance(plugin);
  }

  public static boolean isApproved(StoredPlugin plugin, Rollout.Wave wave) {
    return !wave.needsApproval()
        || request(plugin, WellKnownKeys.APPROVED_WAVES)
            .filter(waves -> List.of(waves.split(",", -1)).contains(wave.name()))
            .isPresent();
  }

  /** Whether the rollout or any cluster has a use for a revision. */
  public static boolean needs(StoredPlugin plugin, BindingIndex index, int revision) {
    return revision == plugin.latestRevision()
        || revision == plugin.target()
        || revision == plugin.progress().getStable()
        || index.hasAny(BindingGroup.NEEDS_REVISION, revision);
  }

  static boolean isPaused(StoredPlugin plugin) {
    return plugin.annotation(WellKnownKeys.ROLLOUT_PAUSED).equals("true")
        || plugin.spec().json().path("paused").asBoolean(false);
  }

  static boolean isWaveShownOnHub(StoredPlugin plugin) {
    return plugin
        .progress()
        .getStageOnHub()
        .equals(plugin.rolloutId() + Phase.Progressing + plugin.progress().getWave());
  }

  boolean mayHealthBeStale() {
    return PlacementCounter.HEALTH_STALE_UNTIL.get(step) > step.now();
  }

  void reviewAfter(long delay, StoredPlugin plugin) {
    long due = step.now() + delay;
    long scheduled = plugin.progress().getReviewDue();
    if (canAdvance(plugin) && (scheduled == 0 || scheduled > due)) {
      plugin.editProgress().setReviewDue(due);
      step.timers().set(due, PlacementTimer.REVIEW_ROLLOUT, plugin.name());
    }
  }

  /**
   * Too many clusters have failed. It rolls back if the spec asks for that and there is something
   * to return to, and halts otherwise.
   */
  void stop(StoredPlugin plugin, Rollout spec, String reason) {
    int stable = plugin.progress().getStable();
    if (spec.onFailure() == Rollout.OnFailure.Rollback
        && stable != plugin.target()
        && revisions.content(plugin, stable).isPresent()) {
      rollBack(plugin, stable, reason);
    } else {
      plugin.editProgress().setPhase(Phase.Halted);
      plugin.editProgress().setReason(reason);
    }
    plugin.editProgress().setStopped(step.now());
  }

  void complete(StoredPlugin plugin) {
    restart(plugin, plugin.target(), Phase.Complete).setStable(plugin.target());
    revisions.markRolledOut(plugin, plugin.target());
  }

  private void resume(StoredPlugin plugin) {
    Progress progress = plugin.editProgress();
    progress.setPhase(Phase.Progressing);
    progress.setStopped(0);
    progress.setReason("");
    bindings.all(plugin.name()).stream()
        .filter(binding -> binding.unhealthyMillis(progress.getClock()) > 0)
        .forEach(binding -> binding.resetUnhealthyTime(progress.getClock()));
  }

  private Progress rollBack(StoredPlugin plugin, int revision, String reason) {
    Progress progress = restart(plugin, revision, Phase.RolledBack);
    progress.setStable(revision);
    progress.setReason(reason);
    return progress;
  }

  /**
   * The new serial number makes each binding forget the last rollout when the fan-out reaches it.
   */
  private Progress restart(StoredPlugin plugin, int target, Phase phase) {
    Progress old = plugin.progress();
    plugin.replaceProgress(
        Progress.newBuilder()
            .setSerial(PlacementCounter.ROLLOUT.next(step))
            .setTarget(target)
            .setPhase(phase)
            .setStable(old.getStable())
            .setRecovering(old.getRecovering())
            .setStageOnHub(old.getStageOnHub())
            .setStageSent(old.getStageSent())
            .build());
    plugin.startFanOut();
    return plugin.progress();
  }

  private static boolean canAdvance(StoredPlugin plugin) {
    return plugin.isRollingOut()
        && plugin.progress().getPhase() != Phase.Halted
        && !plugin.isTerminating()
        && !plugin.isRolloutHeldByRestore();
  }

  /** An annotation counts only if it starts with this rollout's id. Returns the rest of it. */
  private static Optional<String> request(StoredPlugin plugin, String annotation) {
    String prefix = plugin.rolloutId() + ":";
    return Optional.of(plugin.annotation(annotation))
        .filter(value -> value.startsWith(prefix))
        .map(value -> value.substring(prefix.length()));
  }
}
