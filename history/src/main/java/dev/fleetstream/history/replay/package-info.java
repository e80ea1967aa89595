/**
 * Runs the deciders over an archive, in memory, and compares their outputs with the recorded ones.
 * Nothing here has a producer or a client for a cluster.
 */
@NullMarked
package dev.fleetstream.history.replay;

import org.jspecify.annotations.NullMarked;
