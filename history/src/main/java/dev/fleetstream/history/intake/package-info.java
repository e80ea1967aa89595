/** Turns the records of each topic into the index's facts. All of it runs within a transaction. */
@NullMarked
package dev.fleetstream.history.intake;

import org.jspecify.annotations.NullMarked;
