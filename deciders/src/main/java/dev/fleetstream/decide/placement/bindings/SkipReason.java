package dev.fleetstream.decide.placement.bindings;

import org.jspecify.annotations.Nullable;

/** Why a rollout passes over a cluster for now. Stores hold these names. */
public enum SkipReason {
  PAUSED,
  UNREACHABLE,
  /** It is not known whether the plugin selects the cluster. */
  UNDECIDED;

  static @Nullable SkipReason of(@Nullable String stored) {
    if (stored == null) {
      return null;
    }
    return switch (stored) {
      // These three are what 0.1.0 stored.
      case "is paused" -> PAUSED;
      case "cannot be reached" -> UNREACHABLE;
      case "may not want the plugin" -> UNDECIDED;
      default -> valueOf(stored);
    };
  }
}
