/** A long-running process: its data folder, its services, and the order in which they stop. */
@NullMarked
package dev.fleetstream.cli.run.process;

import org.jspecify.annotations.NullMarked;
