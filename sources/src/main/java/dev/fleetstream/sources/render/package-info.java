/** Turns a render request into the records that answer it. */
@NullMarked
package dev.fleetstream.sources.render;

import org.jspecify.annotations.NullMarked;
