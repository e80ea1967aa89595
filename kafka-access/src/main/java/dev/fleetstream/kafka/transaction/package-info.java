/**
 * Finds a transaction that Kafka has left open on a partition after its coordinator was done with
 * it, and writes the marker that is missing.
 */
@NullMarked
package dev.fleetstream.kafka.transaction;

import org.jspecify.annotations.NullMarked;
