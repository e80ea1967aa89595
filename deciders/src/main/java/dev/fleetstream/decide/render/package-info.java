/**
 * Turns a plugin's content and one cluster's facts into the objects that the cluster should have.
 */
@NullMarked
package dev.fleetstream.decide.render;

import org.jspecify.annotations.NullMarked;
