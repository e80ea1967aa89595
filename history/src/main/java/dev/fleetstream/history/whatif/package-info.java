/**
 * Decides the recorded log twice, once with other specs, and tells the difference. A plan is the
 * same with the other specs arriving after the last record.
 */
@NullMarked
package dev.fleetstream.history.whatif;

import org.jspecify.annotations.NullMarked;
