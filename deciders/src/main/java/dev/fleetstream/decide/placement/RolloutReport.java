package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.time.Instant;
import java.util.List;

/** Says how far a rollout has come, and what it waits for. */
record RolloutReport(Fleet fleet, PluginEntry plugin) {
  private static final int NAMED = 20;
  private static final String PAUSED = "the rollout is paused";

  RolloutStatus status() {
    Progress progress = plugin.getProgress();
    return new RolloutStatus(
        new Rollouts(fleet, plugin).id(),
        progress.getTarget(),
        progress.getStable(),
        progress.getPhase().name(),
        progress.getWave().isEmpty() ? null : progress.getWave(),
        message(),
        progress.getReason().isEmpty() ? null : progress.getReason(),
        progress.getStopped() == 0 ? null : Long.toString(progress.getStopped()),
        waves().stream().filter(Census::isShown).map(this::status).toList());
  }

  String message() {
    Progress progress = plugin.getProgress();
    return Rollouts.stoppage(plugin)
        .or(new RestoredPlugin(fleet, plugin)::awaited)
        .orElseGet(
            () ->
                switch (progress.getPhase()) {
                  case Complete -> "all clusters are given revision " + progress.getTarget();
                  case RolledBack ->
                      progress.getReason()
                          + ", and all clusters are given revision "
                          + progress.getTarget();
                  case Paused, Halted -> PAUSED;
                  case AwaitingApproval -> approval();
                  case Progressing ->
                      waves().stream()
                          .filter(wave -> wave.wave().name().equals(progress.getWave()))
                          .findFirst()
                          .map(this::underWay)
                          .orElse("the rollout is starting");
                });
  }

  /**
   * For a cluster that has not been granted the target. It changes only with the phase and the
   * wave.
   */
  String awaitedBy(Pairing pairing) {
    Progress progress = plugin.getProgress();
    String reason =
        switch (progress.getPhase()) {
          case Halted -> "the rollout has halted, as " + progress.getReason();
          case Paused -> PAUSED;
          case AwaitingApproval -> approval();
          default -> {
            if (progress.getWave().isEmpty()
                || progress.getWave().equals(pairing.getWave())
                || progress.getPassed().contains(pairing.getWave())) {
              yield pairing.getAbsence() == null
                  ? "its turn has not come"
                  : "the cluster " + pairing.getAbsence();
            }
            yield "the wave " + progress.getWave() + " is under way";
          }
        };
    return "revision %s is for the wave %s here, and %s%s"
        .formatted(
            progress.getTarget(),
            pairing.getWave(),
            reason,
            pairing.getGranted() == Recovery.LOST
                ? ". Its revision was lost with Kafka's data, so until then it is not healed"
                : "");
  }

  private String approval() {
    String wave = plugin.getProgress().getWave();
    return "the wave %s waits for `fleetstream approve %s --wave %s`"
        .formatted(wave, plugin.getObject().getName(), wave);
  }

  private String underWay(Census wave) {
    Progress progress = plugin.getProgress();
    String name = "the wave " + progress.getWave();
    if (progress.getSoaked() >= 0
        && progress.getLooked() != 0
        && progress.getSoaked() < wave.wave().soakTime().toMillis()) {
      long end = progress.getLooked() + wave.wave().soakTime().toMillis() - progress.getSoaked();
      return name + " is healthy, and soaks until " + Instant.ofEpochSecond(end / 1_000);
    }
    List<String> awaited = wave.undecided();
    if (!awaited.isEmpty()) {
      return name
          + " waits for "
          + awaited.get(0)
          + Phrases.andMore(awaited.size())
          + " to become healthy";
    }
    return name
        + (wave.healthy().isEmpty() && wave.ready().isEmpty()
            ? " has no cluster that can try the revision"
            : " is under way");
  }

  private RolloutStatus.Wave status(Census wave) {
    List<String> updated = wave.where(pairing -> pairing.getGranted() == wave.target());
    List<Integer> others =
        wave.clusters().values().stream()
            .map(Pairing::getGranted)
            .filter(revision -> revision != wave.target())
            .distinct()
            .toList();
    return new RolloutStatus.Wave(
        wave.wave().name(),
        !Rollouts.isUnderWay(plugin.getProgress())
            || plugin.getProgress().getPassed().contains(wave.wave().name()),
        wave.clusters().size(),
        updated.size(),
        wave.healthy().size(),
        wave.where(pairing -> pairing.getFailure() != null && !Census.isWell(pairing)).size(),
        others.size() == 1 && others.get(0) != Recovery.LOST ? others.get(0) : null,
        others.isEmpty() || updated.isEmpty() || updated.size() > NAMED ? null : updated);
  }

  private List<Census> waves() {
    return new Rollouts(fleet, plugin)
        .spec()
        .map(spec -> Census.take(fleet, plugin, spec))
        .orElse(List.of());
  }
}
