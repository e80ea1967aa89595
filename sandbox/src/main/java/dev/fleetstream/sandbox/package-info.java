/**
 * Real servers on loopback, for {@code up}, {@code demo} and tests: a Kafka broker inside this JVM,
 * and Kubernetes control planes as child processes. Only the kubelet is simulated.
 */
@NullMarked
package dev.fleetstream.sandbox;

import org.jspecify.annotations.NullMarked;
