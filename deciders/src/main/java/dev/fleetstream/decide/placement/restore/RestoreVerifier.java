package dev.fleetstream.decide.placement.restore;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.avro.state.Restore;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingView;
import dev.fleetstream.decide.placement.plugins.RevisionStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.rollout.RolloutRecovery;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.decide.placement.selection.PluginOnCluster;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.util.Optional;

/**
 * Compares one cluster with a restored plugin. The cluster is sent a revision paused, and its
 * report says whether that would write anything.
 */
public final class RestoreVerifier {
  private final Step step;
  private final RevisionStore revisions;

  public RestoreVerifier(Step step, RevisionStore revisions) {
    this.step = step;
    this.revisions = revisions;
  }

  /** Marks a binding as unverified, once for each restore. */
  public void markIfNew(StoredPlugin plugin, Binding binding) {
    Restore restore = plugin.restore();
    if (restore == null || plugin.isTerminating()) {
      binding.stopVerifying();
    } else if (plugin.awaitsRestoredClusters()
        && binding.entry().getRestore() != restore.getNumber()) {
      binding.startVerifying(restore.getNumber());
    }
  }

  /**
   * Picks the revision to compare with, or ends the comparison. For a cluster that may keep the
   * plugin.
   */
  public void compare(PluginOnCluster pair) {
    StoredPlugin plugin = pair.plugin();
    Binding binding = pair.binding();
    Restore restore = plugin.restore();
    if (restore == null || !binding.entry().getUnverified()) {
      return;
    }
    RolloutStatus backup = Json.read(restore.getRollout(), RolloutStatus.class);
    int compared = binding.entry().getCompared();
    int target = plugin.target();
    Optional<Boolean> differs = differs(binding);
    if (compared == 0) {
      startWithBackup(pair, backup);
    } else if (plugin.entry().getContent() == null) {
      // Its sources may yet bring another revision than the backup's latest.
      return;
    } else if (hasUnexpectedRevision(plugin, restore)
        && differs.isPresent()
        && compared != target) {
      binding.compareWith(target);
    } else if (differs.equals(Optional.of(false))) {
      binding.verified(plugin.isRollingOut() && compared == target);
      step.note(
          PlacementReason.RestoreVerified.with(compared),
          pair.clusterName(),
          pair.pluginName(),
          null);
    } else if ((differs.isPresent() || lacksContent(pair))
        && (target != backup.target() || binding.granted() == BindingView.LOST)) {
      // The newer spec may have been applied again.
      binding.compareWith(target);
    }
  }

  /** Says why an unverified binding waits, unless something else is in its way. */
  public void explain(PluginOnCluster pair) {
    Binding binding = pair.binding();
    if (!binding.entry().getUnverified() || pair.pauseBySpec() != null) {
      return;
    }
    binding.markOutdated();
    if (lacksContent(pair)) {
      hold(pair, PlacementReason.RestoredWithoutContent.with(binding.entry().getCompared()));
    } else if (differs(binding).orElse(false)) {
      hold(
          pair,
          PlacementReason.RestoredPluginDiffers.with(
              binding.entry().getMessage().replaceFirst("\\.$", "")));
    } else if (binding.entry().getObstacleState() == null) {
      binding.obstruct(InstallationState.Waiting, PlacementReason.RestoreBeingVerified.with());
    }
  }

  public void hold(PluginOnCluster pair, Conclusion difference) {
    Conclusion held = PlacementReason.RestoredPluginHeld.because(difference, pair.pluginName());
    pair.binding().obstruct(InstallationState.Held, held);
    step.note(held, pair.clusterName(), pair.pluginName(), null);
  }

  private static void startWithBackup(PluginOnCluster pair, RolloutStatus backup) {
    Binding binding = pair.binding();
    Rollout.Wave wave = pair.wave();
    RolloutRecovery.regrant(pair.plugin(), binding, backup);
    int had = binding.granted() == BindingView.LOST ? backup.stable() : binding.granted();
    if (had <= 0 && wave != null && !Rollouts.isApproved(pair.plugin(), wave)) {
      // A first revision is not written before its wave is approved anyway.
      binding.stopVerifying();
    }
    binding.compareWith(had > 0 ? had : pair.plugin().target());
  }

  /**
   * Whether the restored spec has itself made a new revision, which no undo or halt in the backup
   * covers. A source may have moved on, or the restore may have dropped the spec's nulls.
   */
  private static boolean hasUnexpectedRevision(StoredPlugin plugin, Restore restore) {
    return plugin.latestRevision() > restore.getRevision() && plugin.object().getGeneration() <= 1;
  }

  /** Whether the compared revision would write anything. Empty until that has been reported. */
  private static Optional<Boolean> differs(Binding binding) {
    BindingEntry entry = binding.entry();
    return Optional.ofNullable(entry.getWouldWrite())
        .filter(
            known -> entry.getRevision() == entry.getCompared() && entry.getWithdrawal() == null);
  }

  private boolean lacksContent(PluginOnCluster pair) {
    return !pair.plugin().entry().getFetching()
        && revisions.content(pair.plugin(), pair.binding().entry().getCompared()).isEmpty();
  }
}
