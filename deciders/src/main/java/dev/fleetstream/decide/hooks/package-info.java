/**
 * What hooks make of one object: whether they match it, when they run, and what they change or
 * create.
 */
@NullMarked
package dev.fleetstream.decide.hooks;

import org.jspecify.annotations.NullMarked;
