/**
 * The Lease that keeps a second installation off a hub. It elects no leader: all processes of one
 * installation share it.
 */
@NullMarked
package dev.fleetstream.access.lease;

import org.jspecify.annotations.NullMarked;
