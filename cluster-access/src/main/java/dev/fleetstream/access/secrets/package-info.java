/** Keeps Secret values out of Kafka: desired ones travel sealed, and observed ones as digests. */
@NullMarked
package dev.fleetstream.access.secrets;

import org.jspecify.annotations.NullMarked;
