package dev.fleetstream.reconciler.topology;

import java.time.Duration;

/**
 * When checkpoints are written.
 *
 * @param partitions how many the events topic has
 */
record Checkpointing(Duration every, int partitions) {}
