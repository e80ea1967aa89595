package dev.fleetstream.history.status;

import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.ResourceStatus;
import java.util.List;

/** The status topic as of one offset. Installations are sorted by cluster and plugin. */
public record FleetStatus(
    List<InstallationStatus> installations,
    List<ResourceStatus> clusters,
    List<ResourceStatus> plugins) {}
