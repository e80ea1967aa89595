/**
 * Publishes FleetClusters, creates them from Cluster API, and deletes their unused kubeconfig
 * Secrets.
 */
@NullMarked
package dev.fleetstream.eventsource.hub.clusters;

import org.jspecify.annotations.NullMarked;
