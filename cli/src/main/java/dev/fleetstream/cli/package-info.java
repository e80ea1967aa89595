/** The command line: its tree of commands, its variables and its exit statuses. */
@NullMarked
package dev.fleetstream.cli;

import org.jspecify.annotations.NullMarked;
