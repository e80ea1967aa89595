package dev.fleetstream.decide.placement.rollout;

import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.bindings.BindingView;
import dev.fleetstream.decide.placement.bindings.SkipReason;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.time.Instant;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Says how far a rollout has come, and what it waits for. */
public final class RolloutStatuses {
  private static final int NAMED_CLUSTERS = 20;

  private final BindingStore bindings;

  public RolloutStatuses(BindingStore bindings) {
    this.bindings = bindings;
  }

  public RolloutStatus status(StoredPlugin plugin) {
    Progress progress = plugin.progress();
    return new RolloutStatus(
        plugin.rolloutId(),
        progress.getTarget(),
        progress.getStable(),
        progress.getPhase().name(),
        progress.getWave().isEmpty() ? null : progress.getWave(),
        summary(plugin).sentence(),
        progress.getReason().isEmpty() ? null : progress.getReason(),
        progress.getStopped() == 0 ? null : Long.toString(progress.getStopped()),
        WaveProgress.of(plugin, bindings).stream()
            .filter(wave -> isShown(wave.spec(), wave.size()))
            .map(wave -> status(plugin, wave))
            .toList());
  }

  /** A wave of the spec is shown even if it is empty, since that may be a mistake. */
  public static boolean isShown(Rollout.Wave wave, int clusters) {
    return clusters > 0 || !wave.name().equals(Rollout.REST.name());
  }

  /** Present if failures have stopped the rollout. */
  public static Optional<Conclusion> failure(StoredPlugin plugin) {
    Progress progress = plugin.progress();
    if (progress.getStopped() == 0) {
      return Optional.empty();
    }
    return Optional.of(
        progress.getPhase() == Phase.Halted
            ? PlacementReason.RolloutHalted.with(progress.getReason(), plugin.name())
            : PlacementReason.RolledBackOnFailure.with(
                progress.getReason(), progress.getTarget(), plugin.name()));
  }

  public Conclusion summary(StoredPlugin plugin) {
    Progress progress = plugin.progress();
    return failure(plugin)
        .or(() -> heldByRestore(plugin))
        .orElseGet(
            () ->
                switch (progress.getPhase()) {
                  case Complete -> PlacementReason.RolloutComplete.with(progress.getTarget());
                  case RolledBack ->
                      PlacementReason.RolloutUndone.with(
                          progress.getReason(), progress.getTarget());
                  case Paused, Halted -> PlacementReason.RolloutPaused.with();
                  case AwaitingApproval -> awaitsApproval(plugin);
                  case Progressing ->
                      WaveProgress.of(plugin, bindings).stream()
                          .filter(wave -> wave.name().equals(progress.getWave()))
                          .findFirst()
                          .map(wave -> underWay(progress, wave))
                          .orElse(PlacementReason.RolloutStarting.with());
                });
  }

  /**
   * Why a cluster has not been granted the target. It changes only with the phase and the wave, as
   * each change costs a fan-out.
   */
  public static Conclusion whyNotGranted(StoredPlugin plugin, Binding binding) {
    Progress progress = plugin.progress();
    String wave = String.valueOf(binding.entry().getWave());
    boolean hasHadItsTurn =
        progress.getWave().isEmpty()
            || progress.getWave().equals(wave)
            || progress.getPassed().contains(wave);
    Conclusion reason =
        switch (progress.getPhase()) {
          case Halted -> PlacementReason.RolloutHasHalted.with(progress.getReason());
          case Paused -> PlacementReason.RolloutPaused.with();
          case AwaitingApproval -> awaitsApproval(plugin);
          case Progressing, RolledBack, Complete ->
              hasHadItsTurn
                  ? whySkipped(binding.skipReason())
                  : PlacementReason.WaveUnderWay.with(progress.getWave());
        };
    return (binding.granted() == BindingView.LOST
            ? PlacementReason.AwaitsWaveWithRevisionLost
            : PlacementReason.AwaitsWave)
        .because(reason, progress.getTarget(), wave);
  }

  private static Conclusion whySkipped(@Nullable SkipReason reason) {
    if (reason == null) {
      return PlacementReason.NotAdmittedYet.with();
    }
    return switch (reason) {
      case PAUSED -> PlacementReason.SkippedAsPaused.with();
      case UNREACHABLE -> PlacementReason.SkippedAsUnreachable.with();
      case UNDECIDED -> PlacementReason.SkippedAsUndecided.with();
    };
  }

  private static Optional<Conclusion> heldByRestore(StoredPlugin plugin) {
    return Optional.ofNullable(plugin.restore())
        .filter(restore -> restore.getHoldsRollout() && plugin.isRollingOut())
        .map(
            restore ->
                plugin.awaitsRestoredClusters()
                    ? PlacementReason.RolloutAwaitsClusters.with(restore.getClusters())
                    : PlacementReason.RolloutAwaitsVerification.with());
  }

  private static Conclusion awaitsApproval(StoredPlugin plugin) {
    return PlacementReason.WaveAwaitsApproval.with(plugin.progress().getWave(), plugin.name());
  }

  private static Conclusion underWay(Progress progress, WaveProgress wave) {
    long left = wave.spec().soakTime().toMillis() - progress.getSoakedMillis();
    if (progress.getSoakedMillis() >= 0 && progress.getClockReadAt() != 0 && left > 0) {
      return PlacementReason.WaveSoaking.with(
          wave.name(), Instant.ofEpochSecond((progress.getClockReadAt() + left) / 1_000));
    }
    Optional<String> awaited = wave.first(BindingGroup.IN_PROGRESS);
    if (awaited.isPresent()) {
      return PlacementReason.WaveAwaitsHealth.with(
          wave.name(), awaited.get() + Phrases.andMore(wave.count(BindingGroup.IN_PROGRESS)));
    }
    return (wave.healthy() == 0 && wave.admissible(1).isEmpty()
            ? PlacementReason.WaveHasNoCluster
            : PlacementReason.WaveUnderWay)
        .with(wave.name());
  }

  /** {@link RolloutRecovery} reads the last two fields, to tell which revision each cluster had. */
  private static RolloutStatus.Wave status(StoredPlugin plugin, WaveProgress wave) {
    List<Integer> others = wave.otherRevisions();
    int updated = wave.updated();
    return new RolloutStatus.Wave(
        wave.name(),
        !plugin.isRollingOut() || plugin.progress().getPassed().contains(wave.name()),
        wave.size(),
        updated,
        wave.healthy(),
        wave.count(BindingGroup.SHOWN_AS_FAILED),
        others.size() == 1 && others.get(0) != BindingView.LOST ? others.get(0) : null,
        others.isEmpty() || updated == 0 || updated > NAMED_CLUSTERS
            ? null
            : wave.updatedClusters());
  }
}
