/** Reads a plugin's spec and sources into sealed chunks. */
@NullMarked
package dev.fleetstream.sources.content;

import org.jspecify.annotations.NullMarked;
