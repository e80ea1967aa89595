package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Decides what one cluster is told about one plugin. */
record Placer(Fleet fleet, Selection selection, Messages messages, Delivery delivery) {
  void place(String name, ClusterEntry cluster, Pairing pairing, Cause cause) {
    pairing.setObstacleState(null);
    pairing.setObstacle("");
    pairing.setWave(null);
    pairing.setFailure(null);
    pairing.setBehind(false);
    pairing.setBlocked(false);
    PluginEntry plugin = fleet.plugins.get(name);
    PluginSpec spec =
        plugin == null ? null : Json.bind(Json.parse(plugin.getSpec()), PluginSpec.class);
    Messages.Pair pair = new Messages.Pair(name, spec, cluster, pairing);
    if (plugin != null) {
      new RestoredPlugin(fleet, plugin).cover(pairing);
    }
    if (plugin == null || spec == null || plugin.getLeaving()) {
      if (plugin == null || !isHeldByRestore(plugin, pair, false, cause)) {
        placeDeleted(plugin, pair, cause);
      }
      return;
    }

    Selection.Verdict verdict = selection.judge(plugin.getObject(), spec, cluster);
    boolean installed = pairing.getToken() != 0 && !pairing.getRemoving();
    boolean mayStay = verdict instanceof Selection.Wanted || verdict instanceof Selection.InDoubt;
    pairing.setUnselected(
        !mayStay || (verdict instanceof Selection.InDoubt && cluster.getFacts() == null));
    if (mayStay) {
      fleet.removals(name).remove(pair.clusterName());
      new Rollouts(fleet, plugin).grant(pair, verdict);
    }
    if (isHeldByRestore(plugin, pair, mayStay, cause)) {
      return;
    }
    RestoredPlugin restored = new RestoredPlugin(fleet, plugin);
    if (pairing.getUnverified() && !mayStay) {
      if (Pairings.isInstalled(pairing) && verdict instanceof Selection.Unwanted unwanted) {
        messages.withdraw(pair, Messages.Leave.WAIT, RestoredPlugin.PAUSE, cause, null);
        restored.hold(pair, RestoredPlugin.PAUSE + ", and would be removed, as " + unwanted.why());
        return;
      }
      pairing.setUnverified(false);
    }
    if (verdict instanceof Selection.HandedOver) {
      if (installed && !pairing.getNamed()) {
        leaveAlone(
            pair,
            Messages.Leave.HAND_OVER,
            "its annotation " + WellKnownKeys.LIFECYCLE + " is self",
            cause);
        return;
      }
      verdict =
          new Selection.Unwanted(
              "someone else places the plugin, and the cluster does not name it");
    }
    if (verdict instanceof Selection.Unwanted unwanted) {
      // A spec that has never been in force removes nothing.
      if (pairing.getToken() != 0
          && plugin.getContent() != null
          && !Messages.Leave.ORPHAN.wasSent(pairing)) {
        remove(plugin, pair, unwanted.why(), cause);
      } else {
        if (Pairings.isInstalled(pairing) && pairing.getRecoveredAt() != 0) {
          messages.withdraw(
              pair, Messages.Leave.WAIT, "it may have left after this store's time", cause, null);
        }
        fleet.removals(name).remove(pair.clusterName());
        fleet.step.note(Finding.NotSelected, unwanted.why(), pair.clusterName(), name, null);
      }
      return;
    }
    if (verdict instanceof Selection.Wanted wanted) {
      pairing.setNamed(wanted.named());
      delivery.deliver(plugin, pair, wanted.why(), cause);
    } else if (verdict instanceof Selection.InDoubt doubt) {
      if (Messages.Leave.HOLD.wasSent(pairing)) {
        messages.withdraw(pair, Messages.Leave.HOLD, "it stays while in doubt", cause, null);
      } else if (installed && !Messages.Leave.HAND_OVER.wasSent(pairing)) {
        delivery.deliver(plugin, pair, "it stays while in doubt", cause);
      }
      obstruct(pairing, doubt.state(), doubt.why());
    }
    restored.explain(pair);
    if (spec.rollout() != null && Census.hasFailed(pairing, spec.rollout())) {
      pairing.setFailure(
          "revision %s was not healthy within %s"
              .formatted(pairing.getGranted(), spec.rollout().deadline()));
    }
    if (plugin.getProblem() != null) {
      String kept =
          pairing.getRunning() == 0
              ? ""
              : " (revision " + pairing.getRunning() + " stays in force)";
      obstruct(
          pairing,
          plugin.getFetching() ? InstallationState.Waiting : InstallationState.Failed,
          plugin.getProblem() + kept);
    }
  }

  /** Returns whether it is, and then keeps the cluster as it is. */
  private boolean isHeldByRestore(
      PluginEntry plugin, Messages.Pair pair, boolean mayStay, Cause cause) {
    RestoreHolds holds = new RestoreHolds(fleet, pair.plugin());
    Pairing pairing = pair.pairing();
    if (holds.number(pair.clusterName()).isEmpty()) {
      return false;
    }
    if (!mayStay && !Pairings.isInstalled(pairing)) {
      // A spec that is not in force yet may select the cluster after all.
      if (plugin.getProblem() == null || plugin.getLeaving()) {
        holds.release(pair.clusterName());
      }
      return false;
    }
    fleet.removals(pair.plugin()).remove(pair.clusterName());
    if (Pairings.isInstalled(pairing)) {
      if (pairing.getState() == InstallationState.Paused) {
        // The backup may be from before the pause.
        pairing.setRunning(0);
      }
      messages.withdraw(
          pair, Messages.Leave.WAIT, "the hub was restored from a backup", cause, null);
    }
    pairing.setBehind(true);
    pairing.setBlocked(true);
    obstruct(pairing, InstallationState.Held, holds.explain(plugin));
    fleet.step.note(Finding.Held, holds.explain(plugin), pair.clusterName(), pair.plugin(), null);
    return true;
  }

  private void placeDeleted(@Nullable PluginEntry plugin, Messages.Pair pair, Cause cause) {
    Pairing pairing = pair.pairing();
    String why = "the plugin was deleted";
    if (pairing.getToken() == 0) {
      fleet.removals(pair.plugin()).remove(pair.clusterName());
      if (Selection.requestedBy(pair.cluster()).contains(pair.plugin())) {
        obstruct(
            pairing,
            InstallationState.Waiting,
            "the cluster names this plugin, but the hub has no such FleetPlugin");
      }
    } else if (plugin == null || plugin.getOrphan()) {
      leaveAlone(pair, Messages.Leave.ORPHAN, why, cause);
    } else if (plugin.getObject().getAnnotations().containsKey(WellKnownKeys.RELEASE)) {
      boolean toHelm =
          WellKnownKeys.TO_HELM.equals(
              plugin.getObject().getAnnotations().get(WellKnownKeys.RELEASE));
      leaveAlone(
          pair,
          toHelm ? Messages.Leave.TO_HELM : Messages.Leave.RELEASE,
          "the plugin was released",
          cause);
    } else if (Messages.Leave.HAND_OVER.wasSent(pairing)
        || Messages.Leave.ORPHAN.wasSent(pairing)) {
      leaveAlone(pair, Messages.Leave.ORPHAN, why, cause);
    } else {
      remove(plugin, pair, why, cause);
    }
  }

  private void remove(PluginEntry plugin, Messages.Pair pair, String why, Cause cause) {
    if (requireNonNull(pair.spec()).deletionPolicy() == PluginSpec.DeletionPolicy.Orphan) {
      leaveAlone(pair, Messages.Leave.DISOWN, why + ", and spec.deletionPolicy is Orphan", cause);
      return;
    }
    if (Stream.of(Messages.Leave.DISOWN, Messages.Leave.RELEASE, Messages.Leave.TO_HELM)
        .anyMatch(leave -> leave.wasSent(pair.pairing()))) {
      // Some objects may have been let go of already.
      leaveAlone(pair, Messages.Leave.DISOWN, why, cause);
      return;
    }
    if (Messages.Leave.REMOVE.wasSent(pair.pairing())) {
      fleet.removals(pair.plugin()).remove(pair.clusterName());
      messages.withdraw(pair, Messages.Leave.REMOVE, why, cause, null);
      return;
    }
    if (fleet.hub().getCatchingUp()
        && fleet.removals(pair.plugin()).get(pair.clusterName()) == null) {
      // The plugin may have left after this store's time, and healing would bring it back.
      pair.pairing().setRunning(0);
    }
    RemovalGuard guard = new RemovalGuard(fleet, plugin);
    Removal removal = guard.request(pair.clusterName(), cause);
    Optional<String> dependent = new Dependencies(fleet).dependent(pair);
    if (removal.getCleared() && dependent.isPresent()) {
      messages.withdraw(pair, Messages.Leave.HOLD, why, cause, null);
      pair.pairing().setBlocked(true);
      obstruct(
          pair.pairing(),
          InstallationState.Waiting,
          "%s, but it stays until the plugin %s, which depends on it, has left"
              .formatted(why, dependent.get()));
    } else if (removal.getCleared()) {
      Cause origin = new Cause(removal.getCause(), removal.getChangedBy());
      messages.withdraw(pair, Messages.Leave.REMOVE, why, origin, removal);
      guard.departed(pair.clusterName());
    } else if (removal.getHold() == 0) {
      messages.withdraw(pair, Messages.Leave.HOLD, why, cause, null);
      obstruct(pair.pairing(), InstallationState.Applying, "removing: " + why);
    } else if (plugin.getDeleted()) {
      leaveAlone(
          pair,
          Messages.Leave.ORPHAN,
          why + ", and nothing is left on which to approve that",
          cause);
    } else {
      messages.withdraw(pair, Messages.Leave.HOLD, why, cause, null);
      obstruct(pair.pairing(), InstallationState.Held, guard.explain(removal, why));
      fleet.step.note(
          Finding.Held, guard.explain(removal, why), pair.clusterName(), pair.plugin(), null);
    }
  }

  private void leaveAlone(Messages.Pair pair, Messages.Leave leave, String why, Cause cause) {
    fleet.removals(pair.plugin()).remove(pair.clusterName());
    messages.withdraw(pair, leave, why, cause, null);
  }

  static void obstruct(Pairing pairing, InstallationState state, String why) {
    pairing.setObstacleState(state);
    pairing.setObstacle(Phrases.cut(why, 2_000));
  }
}
