/** A whole fleet on this machine, and a guided run through it. */
@NullMarked
package dev.fleetstream.cli.demo;

import org.jspecify.annotations.NullMarked;
