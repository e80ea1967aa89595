/** Fleetstream's topics, and how their values are encoded in each release. */
@NullMarked
package dev.fleetstream.schemas.wire;

import org.jspecify.annotations.NullMarked;
