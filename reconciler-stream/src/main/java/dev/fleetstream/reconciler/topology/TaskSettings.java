package dev.fleetstream.reconciler.topology;

import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.reconciler.input.TopicBounds;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;

/**
 * What all tasks of the topology share.
 *
 * @param partitions how many the events topic has
 */
public record TaskSettings(
    KafkaSettings kafka,
    int partitions,
    Duration checkpointEvery,
    TopicBounds bounds,
    MeterRegistry metrics) {}
