package dev.fleetstream.schemas.resource.status;

import dev.fleetstream.avro.InstallationState;
import java.util.List;

/** Orders the states of a plugin on a cluster. */
public final class InstallationStates {
  /** The order in which a status and the console list installations. */
  public static final List<InstallationState> MOST_URGENT_FIRST =
      List.of(
          InstallationState.Failed,
          InstallationState.Unreachable,
          InstallationState.Held,
          InstallationState.Drifted,
          InstallationState.Waiting,
          InstallationState.Applying,
          InstallationState.Paused,
          InstallationState.Unknown,
          InstallationState.Applied,
          InstallationState.Healthy);

  private InstallationStates() {}
}
