package dev.fleetstream.reconciler.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginStatus;
import dev.fleetstream.schemas.resource.RolloutStatus;
import java.util.Arrays;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * Takes up a plugin from its status on the hub, after the loss of Kafka's data. The status has no
 * room for each cluster's revision. Where its counts do not tell, the cluster is left alone until
 * its wave admits it.
 */
final class Recovery {
  /** In place of a revision. */
  static final int LOST = -1;

  private Recovery() {}

  static void restore(PluginEntry plugin, JsonNode json) {
    Progress progress = plugin.getProgress();
    progress.setRestoring(
        Json.write(json.path("rollout").isObject() ? json.get("rollout") : Json.object()));
    if (!json.path("rollout").isObject()) {
      return;
    }
    PluginStatus status = Json.bind(json, PluginStatus.class);
    RolloutStatus rollout = requireNonNull(status.rollout());
    plugin.setRevision(status.revision());
    plugin.setRevisionHash(status.revisionHash());
    plugin.setRevisions(
        status.revisions().stream()
            .map(
                each ->
                    new Revision(
                        each.revision(),
                        each.hash(),
                        each.created(),
                        each.commit(),
                        each.released()))
            .toList());
    progress.setTarget(rollout.target());
    progress.setStable(rollout.stable());
    progress.setPhase(
        Arrays.stream(Phase.values())
            .filter(phase -> phase.name().equals(rollout.phase()))
            .findFirst()
            .orElse(Phase.Halted));
    progress.setWave(requireNonNullElse(rollout.wave(), ""));
    progress.setPassed(
        rollout.waves().stream()
            .filter(RolloutStatus.Wave::passed)
            .map(RolloutStatus.Wave::name)
            .toList());
    progress.setStopped(rollout.stop() == null ? 0 : Long.parseLong(rollout.stop()));
    progress.setUndone(progress.getPhase() == Phase.RolledBack && rollout.stop() == null);
    progress.setReason(requireNonNullElse(rollout.reason(), ""));
  }

  /** Grants a cluster what it had, while the plugin is being placed for the first time. */
  static void restore(Progress progress, Messages.Pair pair) {
    if (progress.getRestoring() == null) {
      return;
    }
    JsonNode json = Json.parse(progress.getRestoring());
    Pairing pairing = pair.pairing();
    if (json.isEmpty()) {
      // The pairing may be left from a deleted plugin of the same name.
      pairing.setGranted(0);
      pairing.setRunning(0);
      return;
    }
    RolloutStatus rollout = Json.bind(json, RolloutStatus.class);
    boolean over =
        List.of(Phase.Complete.name(), Phase.RolledBack.name()).contains(rollout.phase());
    pairing.setGranted(
        over
            ? rollout.target()
            : rollout.waves().stream()
                .filter(wave -> wave.name().equals(pairing.getWave()))
                .findFirst()
                .map(wave -> revision(rollout, wave, pair.clusterName()))
                .orElse(LOST));
    pairing.setTrial(
        !over && Rollouts.isUnderWay(progress) && pairing.getGranted() == progress.getTarget());
  }

  private static int revision(RolloutStatus rollout, RolloutStatus.Wave wave, String cluster) {
    if (wave.updated() == wave.clusters()
        || (wave.updatedClusters() != null && wave.updatedClusters().contains(cluster))) {
      return rollout.target();
    }
    // The status lags behind a wave that is admitting clusters.
    boolean admitting =
        rollout.phase().equals(Phase.Progressing.name())
            && (wave.passed() || wave.name().equals(rollout.wave()));
    return admitting
            || wave.previous() == null
            || (wave.updated() > 0 && wave.updatedClusters() == null)
        ? LOST
        : wave.previous();
  }
}
