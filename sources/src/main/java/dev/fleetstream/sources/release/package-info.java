/**
 * Renders a Helm release for one cluster: with its history, with what the chart looks up there, and
 * with the values that it has generated before. Secret values are in the clear here.
 */
@NullMarked
package dev.fleetstream.sources.release;

import org.jspecify.annotations.NullMarked;
