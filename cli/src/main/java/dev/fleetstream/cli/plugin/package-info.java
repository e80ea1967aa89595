/**
 * The commands that write a FleetPlugin: apply, release, approve, and rollout pause, resume and
 * undo.
 */
@NullMarked
package dev.fleetstream.cli.plugin;

import org.jspecify.annotations.NullMarked;
