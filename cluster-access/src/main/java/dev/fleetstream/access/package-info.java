/**
 * Reaches a cluster: an asynchronous client that speaks raw JSON, API discovery, the way from a
 * {@code Connection} to a client, and the installation of Fleetstream's own resources on the hub.
 */
@NullMarked
package dev.fleetstream.access;

import org.jspecify.annotations.NullMarked;
