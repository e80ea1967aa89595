/**
 * A FleetPlugin that has come from a backup with a new UID. Only the members can tell how old the
 * backup is, so each is first sent the plugin paused. Where nothing would change the pause ends,
 * and elsewhere the plugin is held for an approval. Only this package changes {@code Restore}.
 */
@NullMarked
package dev.fleetstream.decide.placement.restore;

import org.jspecify.annotations.NullMarked;
