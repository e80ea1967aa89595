/** The service that runs the deciders on Kafka Streams. It makes no decision itself. */
@NullMarked
package dev.fleetstream.reconciler;

import org.jspecify.annotations.NullMarked;
