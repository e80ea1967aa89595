/** The stored FleetClusters. Only this package changes {@code ClusterEntry}. */
@NullMarked
package dev.fleetstream.decide.placement.clusters;

import org.jspecify.annotations.NullMarked;
