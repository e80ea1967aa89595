/**
 * Follows what plugins read: ConfigMaps and Secrets on the hub, shareable Secrets, and remote
 * sources.
 */
@NullMarked
package dev.fleetstream.eventsource.hub.sources;

import org.jspecify.annotations.NullMarked;
