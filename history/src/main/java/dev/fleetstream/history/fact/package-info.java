/**
 * The rows of the index. Existing indexes hold these records as JSON, so their components and enum
 * constants keep their names.
 */
@NullMarked
package dev.fleetstream.history.fact;

import org.jspecify.annotations.NullMarked;
