/**
 * The SQLite index: writes facts, queries them, and deletes those whose records Kafka has dropped.
 * It can be deleted, and is then rebuilt from Kafka.
 */
@NullMarked
package dev.fleetstream.history.index;

import org.jspecify.annotations.NullMarked;
