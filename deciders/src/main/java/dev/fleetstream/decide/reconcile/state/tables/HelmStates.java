package dev.fleetstream.decide.reconcile.state.tables;

import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.ReleaseState;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Questions about Helm releases, answered from their records alone. */
public final class HelmStates {
  public static final String INSTALL = "install";
  public static final String UPGRADE = "upgrade";
  public static final String ROLLBACK = "rollback";
  public static final String DELETE = "delete";

  private HelmStates() {}

  public static Optional<ReleaseState> find(Installation installation, @Nullable String name) {
    return all(installation).filter(release -> release.getName().equals(name)).findFirst();
  }

  public static boolean isLeaving(ReleaseState release) {
    return DELETE.equals(release.getOperation());
  }

  /** The event whose Helm hooks are due, such as "pre-install"; empty if there is none. */
  public static String event(ReleaseState release) {
    if (release.getPhase() == HelmPhase.Before) {
      return "pre-" + release.getOperation();
    }
    return release.getPhase() == HelmPhase.After ? "post-" + release.getOperation() : "";
  }

  /** Whether a release is being installed, upgraded or rolled back with Helm hooks. */
  public static boolean anyUnderWay(Installation installation) {
    return all(installation).anyMatch(release -> release.getPhase() != null && !isLeaving(release));
  }

  public static boolean anyLeaving(Installation installation) {
    return all(installation).anyMatch(HelmStates::isLeaving);
  }

  public static boolean anyAwaitsPreDelete(Installation installation) {
    return all(installation)
        .anyMatch(
            release ->
                isLeaving(release)
                    && (release.getPhase() == HelmPhase.Probing
                        || release.getPhase() == HelmPhase.Before));
  }

  private static Stream<ReleaseState> all(Installation installation) {
    return installation.getHelm().getStates().stream();
  }
}
