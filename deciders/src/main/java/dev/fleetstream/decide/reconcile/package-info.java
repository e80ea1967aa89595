/**
 * The second decider. For each cluster it compares what the plugins render with what was seen
 * there, sends commands, and turns their outcomes into audit records.
 *
 * <p>{@link dev.fleetstream.decide.reconcile.ClusterStep} runs the packages in order: intake,
 * render, compose, judge (then helm), dispatch, report. What they keep is under {@code state}.
 */
@NullMarked
package dev.fleetstream.decide.reconcile;

import org.jspecify.annotations.NullMarked;
