/**
 * The Kubernetes side: a file for each action, and the sorting of errors. It knows no Kafka client.
 */
@NullMarked
package dev.fleetstream.applier.execution;

import org.jspecify.annotations.NullMarked;
