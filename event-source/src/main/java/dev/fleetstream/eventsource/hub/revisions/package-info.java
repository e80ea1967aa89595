/**
 * Saves each revision's content on the hub, publishes earlier ones again, and removes what is no
 * longer needed.
 */
@NullMarked
package dev.fleetstream.eventsource.hub.revisions;

import org.jspecify.annotations.NullMarked;
