/** The commands that move an installation to another hub, and the file that carries it. */
@NullMarked
package dev.fleetstream.cli.backup;

import org.jspecify.annotations.NullMarked;
