/**
 * Keeps revisions, renders and Helm release histories in Secrets on the hub, so that they outlast
 * Kafka's data.
 */
@NullMarked
package dev.fleetstream.sources.store;

import org.jspecify.annotations.NullMarked;
