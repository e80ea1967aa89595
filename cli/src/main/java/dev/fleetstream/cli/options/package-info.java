/** The flags that several commands share, and the syntax of names, ports and times. */
@NullMarked
package dev.fleetstream.cli.options;

import org.jspecify.annotations.NullMarked;
