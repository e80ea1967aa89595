/** One process's Kafka Streams client: its settings, its folder, its memory and its faults. */
@NullMarked
package dev.fleetstream.reconciler.runtime;

import org.jspecify.annotations.NullMarked;
