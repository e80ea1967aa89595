/** The commands that run services, and the wiring of those services. */
@NullMarked
package dev.fleetstream.cli.run;

import org.jspecify.annotations.NullMarked;
