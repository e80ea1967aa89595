package dev.fleetstream.decide.placement.bindings;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.state.BindingEntry;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.Removal;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** A group with its values, and the rules that put a binding into groups. */
record GroupKey(String path, boolean listed) {
  /**
   * Above any time in milliseconds, and added to or taken from so that all numbers have equally
   * many digits.
   */
  static final long SORT_BASE = 500_000_000_000_000L;

  static GroupKey of(BindingGroup group, Object... values) {
    StringBuilder path = new StringBuilder(group.name());
    for (Object value : values) {
      path.append('/').append(value);
    }
    return new GroupKey(path.toString(), group.listed);
  }

  /** Depends on these three records alone, so the index can be rebuilt from them. */
  static Set<GroupKey> allOf(
      BindingView binding, @Nullable Removal removal, @Nullable Count restoreHold) {
    BindingEntry entry = binding.entry();
    Keys keys = new Keys();
    InstallationStatus status = binding.status().orElse(null);
    keys.addIf(true, BindingGroup.ALL);
    keys.addIf(binding.isOnCluster(), BindingGroup.ON_CLUSTER);
    keys.addIf(!entry.getUnselected(), BindingGroup.SELECTED);
    if (status != null) {
      keys.addIf(true, BindingGroup.IN_STATE, status.getState());
      keys.addIf(status.getRemoving(), BindingGroup.REMOVING);
    }
    for (int revision :
        List.of(
            entry.getGranted(),
            entry.getRunning(),
            entry.getRevision(),
            entry.getUnverified() ? entry.getCompared() : 0)) {
      keys.addIf(revision > 0, BindingGroup.NEEDS_REVISION, revision);
    }
    entry.getAwaitedRenders().forEach(id -> keys.addIf(true, BindingGroup.AWAITS_RENDER, id));
    keys.addIf(entry.getTimed() != binding.shouldBeTimed(), BindingGroup.TIMING_OUTDATED);
    if (entry.getWave() != null) {
      addWave(keys, binding, entry.getWave());
    }
    keys.addIf(entry.getUnverified(), BindingGroup.UNVERIFIED);
    keys.addIf(
        entry.getUnverified() && (binding.skipReason() == null || entry.getAwaitsContact()),
        BindingGroup.HOLDS_ROLLOUT);
    addHolds(
        keys,
        entry,
        status != null && status.getState() == InstallationState.Held,
        removal,
        restoreHold);
    return keys.all;
  }

  private static void addWave(Keys keys, BindingView binding, String wave) {
    BindingEntry entry = binding.entry();
    boolean healthy = binding.isHealthy();
    boolean failed = entry.getFailure() != null;
    keys.addIf(true, BindingGroup.IN_WAVE, wave);
    keys.addIf(true, BindingGroup.GRANTED, wave, binding.granted());
    keys.addIf(binding.skipReason() == null, BindingGroup.AVAILABLE, wave, binding.granted());
    keys.addIf(healthy, BindingGroup.HEALTHY, wave, binding.granted());
    keys.addIf(entry.getAdmitted(), BindingGroup.ADMITTED, wave);
    keys.addIf(
        entry.getAdmitted() && !healthy && !failed && binding.skipReason() != SkipReason.PAUSED,
        BindingGroup.IN_PROGRESS,
        wave);
    keys.addIf(entry.getAwaitsContact(), BindingGroup.AWAITS_CONTACT, wave);
    keys.addIf(binding.isShownAsFailed(), BindingGroup.SHOWN_AS_FAILED, wave);
    keys.addIf(
        entry.getTimed() && !failed,
        BindingGroup.TIMED,
        SORT_BASE + entry.getTimedSince() - entry.getUnhealthyMillis());
    keys.addIf(healthy && entry.getUnhealthyMillis() > 0, BindingGroup.RECOVERED, wave);
    keys.addIf(failed && binding.isUnhealthyInRollout(), BindingGroup.FAILED, wave);
    keys.addIf(failed && !binding.isUnhealthyInRollout(), BindingGroup.NO_LONGER_FAILED);
  }

  private static void addHolds(
      Keys keys,
      BindingEntry entry,
      boolean shownAsHeld,
      @Nullable Removal removal,
      @Nullable Count restoreHold) {
    long number =
        Math.max(
            removal == null || removal.getCleared() ? 0 : removal.getHold(),
            restoreHold == null || !shownAsHeld ? 0 : restoreHold.getValue());
    HoldCauses causes =
        new HoldCauses(
            number != 0,
            shownAsHeld && entry.getUnverified(),
            shownAsHeld ? requireNonNullElse(entry.getHeldPrune(), "") : "");
    keys.addIf(shownAsHeld || number != 0, BindingGroup.HELD, causes);
    keys.addIf(number != 0, BindingGroup.HOLD_NUMBER, SORT_BASE - number);
  }

  private static final class Keys {
    final Set<GroupKey> all = new HashSet<>();

    void addIf(boolean member, BindingGroup group, Object... values) {
      if (member) {
        all.add(of(group, values));
      }
    }
  }
}
