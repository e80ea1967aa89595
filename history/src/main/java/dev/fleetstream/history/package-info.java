/**
 * The read side. It follows topics into views that can be thrown away and built again, and writes
 * nothing to Kafka or to a cluster.
 */
@NullMarked
package dev.fleetstream.history;

import org.jspecify.annotations.NullMarked;
