/** A process's HTTP port: probes, metrics, the web pages, and the wiring of all other routes. */
@NullMarked
package dev.fleetstream.console;

import org.jspecify.annotations.NullMarked;
