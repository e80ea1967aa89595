/** The client of the read API, and its flags. It loads neither Kafka nor a Kubernetes client. */
@NullMarked
package dev.fleetstream.cli.client;

import org.jspecify.annotations.NullMarked;
