package dev.fleetstream.decide.reconcile.state.prune;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.PruneAnswer;
import dev.fleetstream.avro.PruneRequest;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PendingPrune;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.Rank;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Keeps the objects that a plugin has dropped while they may still be needed: by a plugin that is
 * about to take one over, which only placement knows, or by the old Pods of a workload.
 */
public record PruneGate(ClusterTables tables) {
  private static final long TIMEOUT_MILLIS = 60_000;

  /** For how long placement's consent holds. */
  private static final long CONSENT_MILLIS = 10_000;

  /** The plugin has dropped an object. */
  public void dropped(String plugin) {
    pending(plugin).setDroppedAt(tables.step.now());
  }

  /** Another plugin has an object that this one has dropped. */
  public void takenOver(String plugin, String successor) {
    PendingPrune pruning = pending(plugin);
    pruning.setSuccessors(
        Stream.concat(pruning.getSuccessors().stream(), Stream.of(successor))
            .distinct()
            .sorted()
            .toList());
  }

  /** Placement's earlier answers no longer count. */
  public void reset(String plugin) {
    tables.installations.require(plugin).setPruning(null);
  }

  /** What the plugin's deletions wait for; empty if nothing. */
  public static Optional<String> awaited(Installation installation) {
    return Optional.ofNullable(installation.getPruning()).map(PendingPrune::getAwaited);
  }

  /**
   * Notes what the deletions of a rank wait for. Call it with the plugin's first unfinished rank.
   */
  public void updateAwaited(String plugin, int rank) {
    Installation installation = tables.installation(plugin);
    if (installation.getPruning() == null) {
      return;
    }
    Optional<String> before = awaited(installation);
    int old = Installations.unfinished(installation, Rank.FIRST_DELETE, Rank.COUNT);
    if (old == 0 && HelmStates.anyAwaitsPreDelete(installation)) {
      pending(plugin)
          .setAwaited(
              Optional.ofNullable(pending(plugin).getRefusal())
                  .map(why -> "the delete hooks of its Helm release will not run " + why)
                  .orElse(null));
    } else if (old == 0) {
      reset(plugin);
    } else {
      pending(plugin)
          .setAwaited(
              Optional.ofNullable(pending(plugin).getRefusal())
                  .or(() -> awaitedRollout(plugin, rank))
                  .map(why -> Phrases.count(old, "old object") + " will not be pruned " + why)
                  .orElse(null));
    }
    if (!awaited(installation).equals(before)) {
      tables.dirty.plugin(plugin);
    }
  }

  /** Those of the queued objects that may be deleted now. Placement is asked about the others. */
  public List<String> allowed(String plugin, int rank, List<String> ids) {
    PendingPrune pruning = pending(plugin);
    if (pruning.getRefusal() == null && awaitedRollout(plugin, rank).isPresent()) {
      return List.of();
    }
    long now = tables.step.now();
    List<String> allowed =
        now > pruning.getAgreedAt() + CONSENT_MILLIS
            ? List.of()
            : ids.stream()
                .filter(id -> TrackedObjects.endOfGrace(tables.object(id)) <= pruning.getAgreedTo())
                .toList();
    if (allowed.size() < ids.size()) {
      ask(plugin, pruning, List.of());
    }
    return allowed;
  }

  /**
   * Whether a Helm release may go, with all these objects. If that is not known, placement is
   * asked.
   */
  public boolean allowsUninstall(String plugin, long droppedAt, List<String> objects) {
    PendingPrune pruning = pending(plugin);
    pruning.setDroppedAt(Math.max(pruning.getDroppedAt(), droppedAt));
    long now = tables.step.now();
    long endOfGrace = droppedAt + Grace.MILLIS;
    if (now < endOfGrace) {
      tables.step.timers().set(endOfGrace, ReconcileTimer.JUDGE_PLUGIN, plugin);
      return false;
    }
    boolean agreed =
        now <= pruning.getAgreedAt() + CONSENT_MILLIS && endOfGrace <= pruning.getAgreedTo();
    if (!agreed) {
      ask(plugin, pruning, objects);
    }
    return agreed;
  }

  private void ask(String plugin, PendingPrune pruning, List<String> more) {
    long now = tables.step.now();
    if (pruning.getDue() <= now) {
      pruning.setAsked(now);
      askAgainAt(now + TIMEOUT_MILLIS, plugin, pruning);
      tables.tellPlacement(
          Report.newBuilder()
              .setPruneRequest(
                  new PruneRequest(
                      plugin,
                      now,
                      pruning.getDroppedAt(),
                      Stream.concat(tables.conditions.droppedBy(plugin).stream(), more.stream())
                          .distinct()
                          .toList())));
    }
  }

  public void answered(PruneAnswer answer) {
    Installation installation = tables.installations.get(answer.getPlugin());
    PendingPrune pruning = installation == null ? null : installation.getPruning();
    if (pruning == null || pruning.getAsked() != answer.getAsked()) {
      tables.note(ReconcileReason.EarlierPruneRequest.with(), answer.getPlugin());
      return;
    }
    long now = tables.step.now();
    tables.step.timers().cancel(pruning.getDue(), ReconcileTimer.JUDGE_PLUGIN, answer.getPlugin());
    tables.dirty.plugin(answer.getPlugin());
    pruning.setRefusal(answer.getRefusal());
    if (answer.getRefusal() == null) {
      pruning.setAgreedTo(answer.getAsked());
      pruning.setAgreedAt(now);
      pruning.setDue(0);
    } else {
      pruning.setAgreedTo(0);
      askAgainAt(
          now + Math.min(TIMEOUT_MILLIS, 1_000 + (now - pruning.getDroppedAt()) / 4),
          answer.getPlugin(),
          pruning);
    }
    tables.note(
        answer.getRefusal() == null
            ? ReconcileReason.PruneAgreed.with()
            : ReconcileReason.PruneDeferred.with(answer.getRefusal()),
        answer.getPlugin());
  }

  /**
   * A plugin has claimed all that it wants, and placement has been told. Those that waited ask
   * again.
   */
  public void pluginArrived() {
    for (String plugin : tables.state.getDispatch().getPlugins()) {
      Installation installation = tables.installations.get(plugin);
      PendingPrune pruning = installation == null ? null : installation.getPruning();
      if (pruning != null && pruning.getRefusal() != null) {
        askAgainAt(tables.step.now() + 1, plugin, pruning);
      }
    }
  }

  private void askAgainAt(long time, String plugin, PendingPrune pruning) {
    pruning.setDue(time);
    tables.step.timers().set(time, ReconcileTimer.JUDGE_PLUGIN, plugin);
  }

  private Optional<String> awaitedRollout(String plugin, int rank) {
    if (rank < Rank.FIRST_USED_BY_PODS) {
      return Optional.empty();
    }
    return rollout(plugin)
        .or(
            () ->
                pending(plugin).getSuccessors().stream()
                    .filter(successor -> tables.findInstallation(successor).isPresent())
                    .flatMap(successor -> rollout(successor).or(() -> writes(successor)).stream())
                    .findFirst());
  }

  private Optional<String> rollout(String plugin) {
    return tables.conditions.objectsWith(plugin, ObjectCondition.ROLLING_OUT, 1).stream()
        .findFirst()
        .map(
            id ->
                "until "
                    + ObjectRefs.describe(tables.object(id).getRef())
                    + " has rolled out, for the sake of its old Pods");
  }

  private Optional<String> writes(String successor) {
    Installation installation = tables.installation(successor);
    return Optional.of("until the plugin " + successor + " has written what it has taken over")
        .filter(
            why ->
                Installations.isApplying(installation)
                    || Installations.holdsBackPruning(installation));
  }

  private PendingPrune pending(String plugin) {
    Installation installation = tables.installations.require(plugin);
    if (installation.getPruning() == null) {
      installation.setPruning(PendingPrune.newBuilder().build());
    }
    return requireNonNull(installation.getPruning());
  }
}
