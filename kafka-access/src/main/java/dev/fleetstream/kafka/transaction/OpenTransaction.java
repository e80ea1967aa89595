package dev.fleetstream.kafka.transaction;

import org.apache.kafka.common.TopicPartition;

/**
 * A transaction that has no marker on a partition, as that partition's leader describes it.
 *
 * @param epoch the producer's, when it last wrote there
 * @param timestamp of that write
 * @param coordinatorEpoch of the producer's last marker there, or 0
 */
record OpenTransaction(
    TopicPartition partition,
    long firstOffset,
    long producerId,
    short epoch,
    long timestamp,
    int coordinatorEpoch) {}
