package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.decide.reconcile.judge.Judge;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.Rank;
import java.util.Optional;

/**
 * Takes each of a plugin's Helm releases through its phases, as far as its objects and Helm hooks
 * allow.
 */
public record ReleaseProgress(
    ClusterTables tables,
    ReleaseStates states,
    HelmHookObjects objects,
    HelmHookRunner runs,
    ReleaseProbe probe,
    Uninstalls uninstalls,
    Judge judge,
    String plugin) {
  public void advance() {
    Installation installation = tables.installation(plugin);
    objects.forgetSpent();
    if (installation.getHelm().getStates().isEmpty()) {
      judge.run();
      return;
    }
    for (ReleaseState release : states.all()) {
      // Even during a pause, or a TTL would take the Job away unnoticed.
      runs.noteFailure(release);
      boolean moved = !installation.getStale() && !Installations.isPaused(installation);
      // Each phase goes by the conditions that the last one has left.
      for (judge.run(); moved && release.getPhase() != null; judge.run()) {
        moved =
            HelmStates.isLeaving(release)
                ? uninstall(release, installation)
                : install(release, installation);
      }
    }
    objects.forgetSpent();
    judge.run();
  }

  /** Returns whether the release has entered another phase. */
  private boolean install(ReleaseState release, Installation installation) {
    HelmPhase phase = requireNonNull(release.getPhase());
    boolean over =
        switch (phase) {
          case Probing ->
              !Installations.isApplying(installation)
                  && !hasRefusedDefinitions()
                  && probe.probe(release);
          case Before, After -> runs.runPhase(release);
          case Applying ->
              !Installations.isApplying(installation)
                  && !Installations.holdsBackPruning(installation)
                  && ObjectCondition.TERMINATING.countIn(installation) == 0;
        };
    if (over) {
      leave(phase, release);
    }
    return over;
  }

  private void leave(HelmPhase phase, ReleaseState release) {
    switch (phase) {
      case Probing -> {
        if (release.getOperation() == null) {
          ReleaseStates.finish(release);
          states.markObjectsDirty();
          return;
        }
        release.setPhase(HelmPhase.Before);
        runs.noteFailure(release);
        if (!release.getInstalled()) {
          // No dry run that is still due, or has failed, counts any longer.
          states.markObjectsDirty();
        }
      }
      case Before -> {
        release.setInstalled(true);
        ReleaseStates.enter(HelmPhase.Applying, release);
        states.markObjectsDirty();
      }
      case Applying -> ReleaseStates.enter(HelmPhase.After, release);
      case After -> ReleaseStates.finish(release);
    }
  }

  /** Returns whether the release has entered another phase, and is still there. */
  private boolean uninstall(ReleaseState release, Installation installation) {
    HelmPhase phase = requireNonNull(release.getPhase());
    if (phase == HelmPhase.Probing || phase == HelmPhase.Applying) {
      boolean over =
          phase == HelmPhase.Probing
              ? !Installations.isApplying(installation) && uninstalls.isCertain(release)
              : Installations.unfinished(installation, 0, Rank.COUNT) == 0;
      if (over) {
        ReleaseStates.enter(
            phase == HelmPhase.Probing ? HelmPhase.Before : HelmPhase.After, release);
      }
      return over;
    }
    Optional<String> exemption = uninstalls.exemption(release);
    if (exemption.isPresent()) {
      uninstalls.skip(release, exemption.get());
    } else if (runs.runPhase(release)) {
      if (phase == HelmPhase.Before) {
        ReleaseStates.enter(HelmPhase.Applying, release);
        return true;
      }
      uninstalls.finish(release);
    }
    return false;
  }

  /**
   * CRDs and Namespaces go in before any Helm hook, so one that is refused holds the Helm hooks
   * back.
   */
  private boolean hasRefusedDefinitions() {
    return tables.conditions.objectsWith(plugin, ObjectCondition.FAILING).stream()
        .anyMatch(
            id -> Rank.forApplying(tables.object(id).getRef()) == 0 && objects.find(id).isEmpty());
  }
}
