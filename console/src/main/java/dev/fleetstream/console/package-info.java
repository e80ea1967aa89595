/** A process's HTTP port: probes and metrics for its services, and the read API over history. */
@NullMarked
package dev.fleetstream.console;

import org.jspecify.annotations.NullMarked;
