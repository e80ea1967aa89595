/**
 * The Kafka side: which command runs when, where its outcome goes, and which offsets are safe. It
 * knows no cluster client.
 */
@NullMarked
package dev.fleetstream.applier.delivery;

import org.jspecify.annotations.NullMarked;
