/**
 * Which revision each cluster is granted: waves, approvals, deadlines and rollbacks. Nothing here
 * sends anything. Only this package changes {@code Progress}.
 */
@NullMarked
package dev.fleetstream.decide.placement.rollout;

import org.jspecify.annotations.NullMarked;
