/** The file that {@code export} writes: checkpoints, then each input record with its outputs. */
@NullMarked
package dev.fleetstream.history.replay.archive;

import org.jspecify.annotations.NullMarked;
