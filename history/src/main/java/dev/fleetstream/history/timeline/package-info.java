/**
 * What changed, in the order of time: on the hub, on the members, and by Fleetstream's commands.
 */
@NullMarked
package dev.fleetstream.history.timeline;

import org.jspecify.annotations.NullMarked;
