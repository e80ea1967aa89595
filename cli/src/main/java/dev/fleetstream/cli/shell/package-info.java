/** What all commands share: the standard streams, logging, and blocking calls to a cluster. */
@NullMarked
package dev.fleetstream.cli.shell;

import org.jspecify.annotations.NullMarked;
