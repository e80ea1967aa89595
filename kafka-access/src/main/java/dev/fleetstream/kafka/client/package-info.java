/** What Fleetstream's producers and consumers share: settings, partitioning and headers. */
@NullMarked
package dev.fleetstream.kafka.client;

import org.jspecify.annotations.NullMarked;
