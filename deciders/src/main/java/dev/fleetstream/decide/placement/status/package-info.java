/**
 * What placement writes about its two resources: their status and metadata on the hub, and their
 * entries on the status topic. Only this package changes {@code HubWrites}.
 */
@NullMarked
package dev.fleetstream.decide.placement.status;

import org.jspecify.annotations.NullMarked;
