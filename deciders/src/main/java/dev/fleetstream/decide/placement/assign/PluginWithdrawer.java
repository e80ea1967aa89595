package dev.fleetstream.decide.placement.assign;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.WithdrawalType;
import dev.fleetstream.decide.placement.holds.RemovalGuard;
import dev.fleetstream.decide.placement.hub.HubFreshness;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.selection.PluginDependencies;
import dev.fleetstream.decide.placement.selection.PluginOnCluster;
import dev.fleetstream.decide.placement.store.HubCause;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Takes a plugin off a cluster where it no longer belongs. Its objects stay, or are deleted once
 * the removal guard and the dependent plugins allow it.
 */
public final class PluginWithdrawer {
  private final Step step;
  private final HubFreshness hub;
  private final RemovalGuard guard;
  private final PluginDependencies dependencies;
  private final AssignmentSender sender;

  public PluginWithdrawer(
      Step step,
      HubFreshness hub,
      RemovalGuard guard,
      PluginDependencies dependencies,
      AssignmentSender sender) {
    this.step = step;
    this.hub = hub;
    this.guard = guard;
    this.dependencies = dependencies;
    this.sender = sender;
  }

  /** The FleetPlugin is being deleted, or the hub has none. */
  void deleted(PluginOnCluster pair, HubCause cause) {
    Binding binding = pair.binding();
    StoredPlugin plugin = pair.stored();
    Conclusion why = PlacementReason.PluginDeleted.with();
    if (!binding.isOnCluster()) {
      guard.cancel(pair.pluginName(), pair.clusterName());
      if (pair.cluster().requestedPlugins().contains(pair.pluginName())) {
        binding.obstruct(InstallationState.Waiting, PlacementReason.NamedPluginMissing.with());
      }
    } else if (plugin == null || plugin.entry().getOrphan()) {
      leaveObjects(pair, WithdrawalType.ORPHAN, why, cause);
    } else if (plugin.object().getAnnotations().containsKey(WellKnownKeys.RELEASE)) {
      boolean toHelm = plugin.annotation(WellKnownKeys.RELEASE).equals(WellKnownKeys.TO_HELM);
      leaveObjects(
          pair,
          toHelm ? WithdrawalType.TO_HELM : WithdrawalType.RELEASE,
          PlacementReason.PluginReleased.with(),
          cause);
    } else if (binding.wasSent(WithdrawalType.HAND_OVER)
        || binding.wasSent(WithdrawalType.ORPHAN)) {
      leaveObjects(pair, WithdrawalType.ORPHAN, why, cause);
    } else {
      remove(pair, why, cause);
    }
  }

  /**
   * The lifecycle annotation is "self". A cluster that had the plugin by its selector keeps the
   * objects.
   */
  void handedOver(PluginOnCluster pair, HubCause cause) {
    BindingEntry entry = pair.binding().entry();
    if (pair.binding().isOnCluster() && !entry.getRemoving() && !entry.getNamed()) {
      leaveObjects(
          pair,
          WithdrawalType.HAND_OVER,
          PlacementReason.LifecycleIsSelf.with(WellKnownKeys.LIFECYCLE),
          cause);
    } else {
      notSelected(pair, PlacementReason.PlacedBySomeoneElse.with(), cause);
    }
  }

  void notSelected(PluginOnCluster pair, Conclusion why, HubCause cause) {
    Binding binding = pair.binding();
    // A spec that has never been in force removes nothing.
    if (binding.isOnCluster()
        && pair.plugin().entry().getContent() != null
        && !binding.wasSent(WithdrawalType.ORPHAN)) {
      remove(pair, why, cause);
      return;
    }
    if (binding.isInstalled() && binding.entry().getRecoveredAt() != 0) {
      sender.withdraw(pair, WithdrawalType.WAIT, PlacementReason.MayHaveBeenRemoved.with(), cause);
    }
    guard.cancel(pair.pluginName(), pair.clusterName());
    step.note(why, pair.clusterName(), pair.pluginName(), null);
  }

  private void remove(PluginOnCluster pair, Conclusion why, HubCause cause) {
    Binding binding = pair.binding();
    if (pair.plugin().spec().bound().deletionPolicy() == PluginSpec.DeletionPolicy.Orphan) {
      leaveObjects(
          pair, WithdrawalType.DISOWN, PlacementReason.DeletionPolicyIsOrphan.because(why), cause);
    } else if (Stream.of(WithdrawalType.DISOWN, WithdrawalType.RELEASE, WithdrawalType.TO_HELM)
        .anyMatch(binding::wasSent)) {
      // Some objects may have been given up already, so it is too late to delete the rest.
      leaveObjects(pair, WithdrawalType.DISOWN, why, cause);
    } else if (binding.wasSent(WithdrawalType.REMOVE)) {
      guard.cancel(pair.pluginName(), pair.clusterName());
      sender.withdraw(pair, WithdrawalType.REMOVE, why, cause);
    } else {
      removeIfAllowed(pair, why, cause);
    }
  }

  private void removeIfAllowed(PluginOnCluster pair, Conclusion why, HubCause cause) {
    Binding binding = pair.binding();
    if (hub.isCatchingUp() && !guard.isPending(pair.pluginName(), pair.clusterName())) {
      // This store may be older than a removal that has happened, which healing would undo.
      binding.forgetRunning();
    }
    Removal removal = guard.request(pair.plugin(), pair.clusterName(), cause);
    Optional<String> dependent = dependencies.dependent(pair);
    if (removal.getCleared() && dependent.isPresent()) {
      sender.withdraw(pair, WithdrawalType.HOLD, why, cause);
      binding.markBlocked();
      binding.obstruct(
          InstallationState.Waiting,
          PlacementReason.RemovalAwaitsDependent.because(why, dependent.get()));
    } else if (removal.getCleared()) {
      sender.remove(pair, why, removal);
      guard.sent(pair.pluginName(), pair.clusterName());
    } else if (removal.getHold() == 0) {
      sender.withdraw(pair, WithdrawalType.HOLD, why, cause);
      binding.obstruct(InstallationState.Applying, PlacementReason.Removing.because(why));
    } else if (pair.plugin().isDeleted()) {
      leaveObjects(
          pair, WithdrawalType.ORPHAN, PlacementReason.RemovalCannotBeApproved.because(why), cause);
    } else {
      Conclusion held = guard.explain(pair.plugin(), removal, why);
      sender.withdraw(pair, WithdrawalType.HOLD, why, cause);
      binding.obstruct(InstallationState.Held, held);
      step.note(held, pair.clusterName(), pair.pluginName(), null);
    }
  }

  private void leaveObjects(
      PluginOnCluster pair, WithdrawalType type, Conclusion why, HubCause cause) {
    guard.cancel(pair.pluginName(), pair.clusterName());
    sender.withdraw(pair, type, why, cause);
  }
}
