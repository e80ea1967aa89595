/** The commands that rotate the sealing key, and give up a lost one. */
@NullMarked
package dev.fleetstream.cli.key;

import org.jspecify.annotations.NullMarked;
