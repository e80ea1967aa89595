/**
 * Places one plugin on one cluster: decides between an assignment, a withdrawal and nothing, sends
 * it unless it has been sent already, and publishes the result. Start at {@link
 * dev.fleetstream.decide.placement.assign.Placer}.
 */
@NullMarked
package dev.fleetstream.decide.placement.assign;

import org.jspecify.annotations.NullMarked;
