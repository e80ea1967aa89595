/** A file for each action of a command. It knows no Kafka client. */
@NullMarked
package dev.fleetstream.applier.actions;

import org.jspecify.annotations.NullMarked;
