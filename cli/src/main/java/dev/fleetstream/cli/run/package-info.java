/** The commands that run services, and their flags. */
@NullMarked
package dev.fleetstream.cli.run;

import org.jspecify.annotations.NullMarked;
