/**
 * Lists and watches the hub and the members, and publishes what it sees. It decides nothing: the
 * watches topic says what to watch, and its consumer group says which process does.
 */
@NullMarked
package dev.fleetstream.eventsource;

import org.jspecify.annotations.NullMarked;
