/**
 * The asynchronous client that speaks raw JSON, and the way from a FleetCluster's connection to
 * one.
 */
@NullMarked
package dev.fleetstream.access.client;

import org.jspecify.annotations.NullMarked;
