/** Turns a plugin's content into the objects that one cluster should have. */
@NullMarked
package dev.fleetstream.decide.render;

import org.jspecify.annotations.NullMarked;
