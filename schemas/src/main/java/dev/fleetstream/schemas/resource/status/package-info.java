/** The status of a FleetCluster and of a FleetPlugin. */
@NullMarked
package dev.fleetstream.schemas.resource.status;

import org.jspecify.annotations.NullMarked;
