package dev.fleetstream.decide.placement.rollout;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Enums;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.bindings.BindingView;
import dev.fleetstream.decide.placement.plugins.RevisionStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.util.List;
import tools.jackson.databind.JsonNode;

/**
 * Goes on from a plugin's status on the hub, after the loss of Kafka's data or with an old store.
 * The status has no room for each cluster's revision. Where its counts do not tell, the cluster is
 * left alone until its wave admits it.
 */
public final class RolloutRecovery {
  private final Step step;
  private final BindingStore bindings;
  private final RevisionStore revisions;

  public RolloutRecovery(Step step, BindingStore bindings, RevisionStore revisions) {
    this.step = step;
    this.bindings = bindings;
    this.revisions = revisions;
  }

  /**
   * Takes the revisions and the rollout from a status. The next fan-out works out each cluster's
   * revision from it.
   */
  public void start(StoredPlugin plugin, JsonNode json) {
    Progress progress = plugin.editProgress();
    boolean hasRollout = json.path("rollout").isObject();
    progress.setRecovering(Json.write(hasRollout ? json.get("rollout") : Json.object()));
    if (!hasRollout) {
      return;
    }
    PluginStatus status = Json.bind(json, PluginStatus.class);
    RolloutStatus rollout = requireNonNull(status.rollout());
    revisions.recover(plugin, status);
    progress.setTarget(rollout.target());
    progress.setStable(rollout.stable());
    progress.setPhase(
        Enums.getIfPresent(Phase.class, requireNonNullElse(rollout.phase(), "")).or(Phase.Halted));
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

  /**
   * The hub's status is newer than this store. What the clusters were last sent may be long
   * outdated, so none is healed to it.
   */
  public void catchUp(StoredPlugin plugin, JsonNode resource) {
    start(plugin, resource.path("status"));
    if (resource.at("/metadata/generation").asLong(0) != plugin.object().getGeneration()) {
      // The old spec must not stay in force while the new one's sources are fetched.
      plugin.forgetContent();
    }
    bindings.all(plugin.name()).forEach(binding -> binding.storeOutdated(plugin.latestRevision()));
    step.note(
        PlacementReason.HubStatusIsNewer.with(plugin.latestRevision()), null, plugin.name(), null);
  }

  /** The fan-out has reached every cluster. */
  public void end(StoredPlugin plugin) {
    plugin.editProgress().setRecovering(null);
  }

  /** During a recovery, grants a cluster what it had. */
  public static void regrant(StoredPlugin plugin, Binding binding) {
    String recovering = plugin.progress().getRecovering();
    if (recovering == null) {
      return;
    }
    JsonNode json = Json.parse(recovering);
    if (json.isEmpty()) {
      // The binding may be left from a deleted plugin of the same name.
      binding.grant(0);
      binding.forgetRunning();
    } else {
      regrant(plugin, binding, Json.bind(json, RolloutStatus.class));
    }
  }

  /** Grants a cluster what it had when this status was written. */
  public static void regrant(StoredPlugin plugin, Binding binding, RolloutStatus rollout) {
    boolean over =
        List.of(Phase.Complete.name(), Phase.RolledBack.name()).contains(rollout.phase());
    int revision =
        over
            ? rollout.target()
            : rollout.waves().stream()
                .filter(wave -> wave.name().equals(binding.entry().getWave()))
                .findFirst()
                .map(wave -> revisionOf(binding.cluster(), rollout, wave))
                .orElse(BindingView.LOST);
    binding.grantRecovered(revision, !over && plugin.isRollingOut() && revision == plugin.target());
  }

  private static int revisionOf(String cluster, RolloutStatus rollout, RolloutStatus.Wave wave) {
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
        ? BindingView.LOST
        : wave.previous();
  }
}
