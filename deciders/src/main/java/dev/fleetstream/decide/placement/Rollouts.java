package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Which revision each cluster is granted, and what people have asked of the rollout. {@link Waves}
 * moves it on.
 */
record Rollouts(Fleet fleet, PluginEntry plugin) {
  /** Why the latest revision has been stopped, unless someone asked for that. */
  static Optional<String> stoppage(PluginEntry plugin) {
    Progress progress = plugin.getProgress();
    return Optional.of(progress)
        .filter(stopped -> stopped.getStopped() != 0)
        .map(
            stopped ->
                "%s. %s. Mend the spec, or run `fleetstream rollout resume %s`"
                    .formatted(
                        stopped.getReason(),
                        stopped.getPhase() == Phase.Halted
                            ? "The rollout has halted"
                            : "It was rolled back to revision " + stopped.getTarget(),
                        plugin.getObject().getName()));
  }

  /** Whether some clusters may not have the target yet. */
  static boolean isUnderWay(Progress progress) {
    return progress.getPhase() != Phase.Complete && progress.getPhase() != Phase.RolledBack;
  }

  Optional<Rollout> spec() {
    return Optional.ofNullable(Json.parse(plugin.getSpec()).get("rollout"))
        .map(json -> Json.bind(json, Rollout.class));
  }

  String id() {
    return id(plugin);
  }

  static String id(PluginEntry plugin) {
    return RolloutStatus.id(plugin.getRevision(), plugin.getRevisionHash());
  }

  /** The latest revision sets out from the first wave. */
  void begin() {
    restart(plugin.getRevision(), Phase.Progressing);
  }

  void rollBack(int revision, String reason, boolean asked) {
    restart(revision, Phase.RolledBack);
    progress().setStable(revision);
    progress().setReason(reason);
    progress().setUndone(asked);
    progress().setStopped(asked ? 0 : fleet.step.now());
  }

  void complete() {
    restart(progress().getTarget(), Phase.Complete);
    progress().setStable(progress().getTarget());
    new Revisions(fleet, plugin)
        .find(progress().getTarget())
        .ifPresent(revision -> revision.setReleased(true));
  }

  /** Follows the annotations and spec.rollout, after any change of the plugin. */
  void heed() {
    Revision undo =
        directive(WellKnownKeys.UNDO)
            .flatMap(
                number ->
                    plugin.getRevisions().stream()
                        .filter(each -> number.equals("" + each.getNumber()))
                        .findFirst())
            .filter(Revision::getReleased)
            .orElse(null);
    boolean resumed =
        progress().getStopped() != 0
            && annotation(WellKnownKeys.RESUMED).equals("" + progress().getStopped());
    if (undo != null) {
      if (!progress().getUndone() || progress().getTarget() != undo.getNumber()) {
        rollBack(undo.getNumber(), "revision " + plugin.getRevision() + " was undone", true);
      }
    } else if (progress().getUndone() || (resumed && progress().getPhase() == Phase.RolledBack)) {
      begin();
    } else if (resumed) {
      progress().setPhase(Phase.Progressing);
      progress().setStopped(0);
      progress().setReason("");
      pairings().forEach(pairing -> pairing.setAiling(0));
    }
    if (isUnderWay(progress()) && spec().isEmpty()) {
      complete();
    }
    Waves.lookSoon(fleet, plugin);
  }

  boolean isPaused() {
    return annotation(WellKnownKeys.ROLLOUT_PAUSED).equals("true")
        || Json.parse(plugin.getSpec()).path("paused").asBoolean(false);
  }

  boolean isApproved(Rollout.Wave wave) {
    return !wave.needsApproval()
        || directive(WellKnownKeys.APPROVED_WAVES)
            .filter(waves -> List.of(waves.split(",", -1)).contains(wave.name()))
            .isPresent();
  }

  /** Brings up to date the pairing of a cluster that has the plugin, or may come to. */
  void grant(Messages.Pair pair, Selection.Verdict verdict) {
    Pairing pairing = pair.pairing();
    Progress progress = progress();
    Rollout rollout = requireNonNull(pair.spec()).rollout();
    Rollout.Wave wave =
        rollout == null ? null : rollout.waveOf(pair.cluster().getObject().getLabels());
    ClusterReport facts = pair.cluster().getFacts();
    pairing.setWave(wave == null ? null : wave.name());
    pairing.setUnknown(facts == null);
    pairing.setAbsence(absence(pair, verdict));
    Recovery.restore(progress, pair);
    new RestoredPlugin(fleet, plugin).compare(pair, wave);
    if (rollout == null
        || wave == null
        || !isUnderWay(progress)
        || new Revisions(fleet, plugin)
            .haveEqualContent(pairing.getGranted(), progress.getTarget())) {
      pairing.setGranted(progress.getTarget());
    } else if (pairing.getGranted() == 0) {
      if (progress.getPassed().contains(wave.name())
          && progress.getStopped() == 0
          && !isPaused()
          && isApproved(wave)) {
        // It is about to be admitted, and should not install the old revision first.
        return;
      }
      pairing.setGranted(progress.getStable());
    }
  }

  /**
   * Has the first assignment of a revision audited if an approval or a rollback brought it about.
   */
  void nameOccasion(Messages.Pair pair, Assignment assignment) {
    Rollout rollout = requireNonNull(pair.spec()).rollout();
    if (progress().getPhase() == Phase.RolledBack && pair.pairing().getRunning() != 0) {
      assignment.setOccasion(Action.Rollback);
      assignment.setOccasionReason(progress().getReason());
    } else if (rollout != null
        && pair.pairing().getTrial()
        && progress().getRestoring() == null
        && rollout.waveOf(pair.cluster().getObject().getLabels()).needsApproval()) {
      assignment.setOccasion(Action.Approve);
      assignment.setOccasionReason("the wave " + pair.pairing().getWave() + " was approved");
    }
  }

  private static @Nullable String absence(Messages.Pair pair, Selection.Verdict verdict) {
    ClusterReport facts = pair.cluster().getFacts();
    if (pair.pausedBySpec() != null) {
      return Census.PAUSED;
    }
    if (facts == null || !facts.getReachable()) {
      return "cannot be reached";
    }
    return verdict instanceof Selection.InDoubt ? "may not want the plugin" : null;
  }

  private void restart(int target, Phase phase) {
    Progress old = progress();
    plugin.setProgress(
        Progress.newBuilder()
            .setTarget(target)
            .setPhase(phase)
            .setStable(old.getStable())
            .setRestoring(old.getRestoring())
            .setShown(old.getShown())
            .setShowing(old.getShowing())
            .build());
    for (Pairing pairing : pairings()) {
      pairing.setTrial(false);
      pairing.setIll(false);
      pairing.setAiling(0);
    }
    fleet.spread(plugin);
  }

  /** The rest of an annotation that starts with this rollout's id. */
  private Optional<String> directive(String key) {
    String prefix = id() + ":";
    return Optional.of(annotation(key))
        .filter(value -> value.startsWith(prefix))
        .map(value -> value.substring(prefix.length()));
  }

  private String annotation(String key) {
    return plugin.getObject().getAnnotations().getOrDefault(key, "");
  }

  private List<Pairing> pairings() {
    Table<Pairing> pairings = fleet.pairings(plugin.getObject().getName());
    return pairings.ids().stream().map(pairings::require).toList();
  }

  private Progress progress() {
    return plugin.getProgress();
  }
}
