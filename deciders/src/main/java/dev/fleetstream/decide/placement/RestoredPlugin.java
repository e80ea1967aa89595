package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Restore;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.Rollout;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A FleetPlugin that has come from a backup with a new UID. Only the members can tell how old the
 * backup is, so each is first sent the plugin paused. Where nothing would change the pause ends,
 * and elsewhere the plugin is held for an approval. Its rollout stands still meanwhile, and until
 * the FleetClusters have returned too, as a wave without clusters would pass.
 */
record RestoredPlugin(Fleet fleet, PluginEntry plugin) {
  /** A timer: stop waiting for clusters that have not returned. */
  static final String DEADLINE = "restore";

  /** Why an unverified pairing is paused. */
  static final String PAUSE = "the plugin was restored from a backup";

  private static final long AWAIT_MILLIS = 3_600_000;

  static boolean holdsRollout(PluginEntry plugin) {
    return plugin.getRestore() != null && plugin.getRestore().getHoldsRollout();
  }

  /** Whether clusters may still return that have an earlier revision. */
  static boolean awaitsClusters(PluginEntry plugin) {
    return plugin.getRestore() != null && plugin.getRestore().getAwaitedUntil() != 0;
  }

  /** For a FleetPlugin that this store has not seen. */
  void begin(JsonNode resource) {
    RolloutRecord record = RolloutRecord.in(resource).orElse(null);
    if (record == null) {
      return;
    }
    plugin.setCreated(record.created());
    plugin.setKey(record.key());
    if (record.isRestoredIn(resource)) {
      long until = fleet.step.now() + AWAIT_MILLIS;
      plugin.setRestore(
          new Restore(
              Holds.number(fleet, plugin),
              plugin.getRevision(),
              Json.write(RolloutRecord.statusOf(resource).path("rollout")),
              record.clusters(),
              until,
              true));
      fleet.step.timers().set(until, DEADLINE, name());
      fleet.step.note(
          Finding.Observed,
          PAUSE + ", and goes on from revision " + plugin.getRevision(),
          null,
          name(),
          null);
    }
  }

  /** Marks a pairing that the restore has not covered yet. */
  void cover(Pairing pairing) {
    Restore restore = plugin.getRestore();
    if (restore == null || plugin.getLeaving()) {
      pairing.setUnverified(false);
    } else if (awaitsClusters(plugin) && pairing.getRestore() != restore.getNumber()) {
      pairing.setRestore(restore.getNumber());
      pairing.setUnverified(true);
      pairing.setCompared(0);
    }
  }

  /** Takes the comparison of a cluster that wants the plugin a step on. */
  void compare(Messages.Pair pair, Rollout.@Nullable Wave wave) {
    Restore restore = plugin.getRestore();
    Pairing pairing = pair.pairing();
    if (restore == null || !pairing.getUnverified()) {
      return;
    }
    RolloutStatus backup = Json.read(restore.getRollout(), RolloutStatus.class);
    int target = plugin.getProgress().getTarget();
    if (pairing.getCompared() == 0) {
      Recovery.grant(backup, plugin.getProgress(), pair);
      int had = pairing.getGranted() == Recovery.LOST ? backup.stable() : pairing.getGranted();
      // A first revision that still needs its approval is not written without one anyway.
      pairing.setUnverified(
          had > 0 || wave == null || new Rollouts(fleet, plugin).isApproved(wave));
      compareWith(had > 0 ? had : target, pairing);
    } else if (plugin.getContent() == null) {
      // Its sources may yet bring another revision than the backup's latest.
      return;
    } else if (isUnexpected(restore)
        && finding(pairing).isPresent()
        && pairing.getCompared() != target) {
      compareWith(target, pairing);
    } else if (finding(pairing).equals(Optional.of(false))) {
      pairing.setUnverified(false);
      pairing.setGranted(pairing.getCompared());
      pairing.setRunning(pairing.getCompared());
      pairing.setTrial(Rollouts.isUnderWay(plugin.getProgress()) && pairing.getGranted() == target);
      fleet.step.note(
          Finding.Observed,
          "the cluster has revision " + pairing.getCompared() + " as the restored hub has it",
          pair.clusterName(),
          name(),
          null);
    } else if ((finding(pairing).isPresent() || lacksContent(pairing))
        && (target != backup.target() || pairing.getGranted() == Recovery.LOST)) {
      // The newer spec may have been applied again.
      compareWith(target, pairing);
    }
  }

  /** Says why an unverified pairing waits, unless something else is in its way. */
  void explain(Messages.Pair pair) {
    Pairing pairing = pair.pairing();
    if (!pairing.getUnverified() || pair.pausedBySpec() != null) {
      return;
    }
    pairing.setBehind(true);
    if (lacksContent(pairing)) {
      hold(pair, PAUSE + ", and the hub lacks the content of revision " + pairing.getCompared());
    } else if (finding(pairing).orElse(false)) {
      hold(pair, pairing.getMessage());
    } else if (pairing.getObstacleState() == null) {
      Placer.obstruct(
          pairing, InstallationState.Waiting, PAUSE + ", and is being compared with the cluster");
    }
  }

  void hold(Messages.Pair pair, String difference) {
    String why =
        ("%s. Nothing is written here until the hub and the cluster agree. Restore the rest or apply"
                + " the newer specs again, or run `fleetstream approve %s --removals` to follow the backup")
            .formatted(difference.replaceFirst("\\.$", ""), name());
    Placer.obstruct(pair.pairing(), InstallationState.Held, why);
    fleet.step.note(Finding.Held, why, pair.clusterName(), name(), null);
  }

  /** That of the hold on a pairing, if this is why it is held. */
  OptionalLong number(Pairing pairing) {
    return plugin.getRestore() != null && pairing.getUnverified()
        ? OptionalLong.of(plugin.getRestore().getNumber())
        : OptionalLong.empty();
  }

  /** An approval covers the clusters that are held, and not those that have yet to be compared. */
  void approve(long approved) {
    for (Pairing pairing : pairings()) {
      if (number(pairing).orElse(Long.MAX_VALUE) <= approved
          && pairing.getObstacleState() == InstallationState.Held) {
        pairing.setUnverified(false);
      }
    }
  }

  /** Ends what is over. Call it only once the plugin has been placed on every cluster. */
  void review() {
    Restore restore = plugin.getRestore();
    if (restore == null) {
      return;
    }
    if (clusters() >= restore.getClusters() || restore.getAwaitedUntil() <= fleet.step.now()) {
      restore.setAwaitedUntil(0);
    }
    List<Pairing> unverified = pairings().stream().filter(Pairing::getUnverified).toList();
    restore.setHoldsRollout(
        awaitsClusters(plugin)
            || unverified.stream()
                .anyMatch(pairing -> pairing.getAbsence() == null || pairing.getUnknown()));
    if (!awaitsClusters(plugin) && unverified.isEmpty()) {
      plugin.setRestore(null);
    }
    Waves.lookSoon(fleet, plugin);
  }

  /** What a rollout that is under way waits for, if the restore holds it. */
  Optional<String> awaited() {
    return Optional.ofNullable(plugin.getRestore())
        .filter(restore -> holdsRollout(plugin) && Rollouts.isUnderWay(plugin.getProgress()))
        .map(
            restore ->
                PAUSE
                    + (awaitsClusters(plugin)
                        ? ", and waits for up to an hour until it has its %s clusters again"
                            .formatted(restore.getClusters())
                        : ", and waits until each of its clusters agrees with the hub"));
  }

  /** The annotation that goes with a status. Empty while the backup's own has to stay. */
  Optional<RolloutRecord> record(JsonNode status) {
    return plugin.getLeaving() || plugin.getRevision() == 0 || awaitsClusters(plugin)
        ? Optional.empty()
        : Optional.of(
            new RolloutRecord(
                name(),
                plugin.getRestore() == null ? plugin.getObject().getUid() : "",
                plugin.getCreated(),
                plugin.getKey(),
                clusters(),
                RolloutRecord.stablePart(status)));
  }

  /**
   * Whether the restored spec has itself given a new revision, which no undo or halt covers. A
   * source may have moved on, or the restore may have changed what the spec means, by dropping its
   * nulls.
   */
  private boolean isUnexpected(Restore restore) {
    return plugin.getRevision() > restore.getRevision() && plugin.getObject().getGeneration() <= 1;
  }

  private static void compareWith(int revision, Pairing pairing) {
    pairing.setCompared(revision);
    // No Helm hook is due for what the cluster turns out to have.
    pairing.setRecoveredAt(
        pairing.getUnverified() && pairing.getRevision() != revision
            ? revision
            : pairing.getRecoveredAt());
  }

  /** Whether the compared revision would write, once that is known. */
  private static Optional<Boolean> finding(Pairing pairing) {
    return Optional.ofNullable(pairing.getWouldWrite())
        .filter(
            known ->
                pairing.getRevision() == pairing.getCompared() && pairing.getWithdrawal() == null);
  }

  private boolean lacksContent(Pairing pairing) {
    return !plugin.getFetching()
        && new Revisions(fleet, plugin).edition(pairing.getCompared()).isEmpty();
  }

  private int clusters() {
    return (int) pairings().stream().filter(pairing -> !pairing.getUnselected()).count();
  }

  private List<Pairing> pairings() {
    Table<Pairing> pairings = fleet.pairings(name());
    return pairings.ids().stream().map(pairings::require).toList();
  }

  private String name() {
    return plugin.getObject().getName();
  }
}
