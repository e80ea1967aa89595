/** What all parts of the hub's watcher share: its clients, and the writer of the hub topic. */
@NullMarked
package dev.fleetstream.eventsource.hub.context;

import org.jspecify.annotations.NullMarked;
