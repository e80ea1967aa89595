/** JSON trees: reading, canonical hashing and comparing. */
@NullMarked
package dev.fleetstream.schemas.json;

import org.jspecify.annotations.NullMarked;
