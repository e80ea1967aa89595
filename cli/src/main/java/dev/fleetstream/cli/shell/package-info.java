/** What all commands share: the standard streams, the way to the hub, and the syntax of names. */
@NullMarked
package dev.fleetstream.cli.shell;

import org.jspecify.annotations.NullMarked;
