package dev.fleetstream.history.status;

import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.history.follow.TopicFollower;
import dev.fleetstream.schemas.resource.FleetKind;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.util.function.DoubleSupplier;
import java.util.function.Predicate;
import java.util.function.Supplier;

/** Gauges of the whole fleet's state. Each is NaN while the table may be partial or old. */
public record StatusMeters(StatusTable table, TopicFollower follower) {
  public static void register(MeterRegistry meters, StatusTable table, TopicFollower follower) {
    StatusMeters status = new StatusMeters(table, follower);
    for (InstallationState state : InstallationState.values()) {
      Gauge.builder(
              "fleetstream.installations",
              status.count(
                  entry ->
                      entry.getInstallation() != null
                          && entry.getInstallation().getState() == state))
          .description("Plugins on clusters, by state")
          .tag("state", state.name())
          .register(meters);
    }
    Gauge.builder(
            "fleetstream.longest.applying",
            status.whileCurrent(() -> table.longestApplying(System.currentTimeMillis()) / 1_000.0))
        .description("The longest time for which an installation has now been Applying")
        .baseUnit("seconds")
        .register(meters);
    Gauge.builder("fleetstream.clusters", status.clusters(cluster -> true))
        .description("Clusters in the fleet")
        .register(meters);
    Gauge.builder(
            "fleetstream.clusters.unreachable",
            status.clusters(cluster -> cluster.getProblem() != null))
        .description("Clusters in the fleet that cannot be reached")
        .register(meters);
  }

  private Supplier<Number> clusters(Predicate<ResourceStatus> wanted) {
    return count(
        entry ->
            entry.getResource() != null
                && entry.getResource().getKind().equals(FleetKind.CLUSTER.kind())
                && wanted.test(entry.getResource()));
  }

  private Supplier<Number> count(Predicate<StatusEntry> wanted) {
    return whileCurrent(() -> (double) table.count(wanted));
  }

  private Supplier<Number> whileCurrent(DoubleSupplier value) {
    return () -> follower.behind().isPresent() ? Double.NaN : value.getAsDouble();
  }
}
