/**
 * What Fleetstream puts on the hub: its definitions, its namespace and members' kubeconfig Secrets.
 */
@NullMarked
package dev.fleetstream.access.hub;

import org.jspecify.annotations.NullMarked;
