/** Creating the topics, and keeping their settings right. */
@NullMarked
package dev.fleetstream.kafka.topics;

import org.jspecify.annotations.NullMarked;
