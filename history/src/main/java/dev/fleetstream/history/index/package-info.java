/**
 * The SQLite index: facts drawn from the topics, each filed under an object or under a plugin on a
 * cluster. It can be deleted, and it forgets what Kafka forgets.
 */
@NullMarked
package dev.fleetstream.history.index;

import org.jspecify.annotations.NullMarked;
