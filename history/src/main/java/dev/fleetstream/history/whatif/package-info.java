/**
 * Decides the recorded log twice, once with proposed specs, and reports the difference. A plan
 * applies the proposal after the last record.
 */
@NullMarked
package dev.fleetstream.history.whatif;

import org.jspecify.annotations.NullMarked;
