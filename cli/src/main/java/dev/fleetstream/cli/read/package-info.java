/** The commands that ask the read API. They load neither Kafka nor a Kubernetes client. */
@NullMarked
package dev.fleetstream.cli.read;

import org.jspecify.annotations.NullMarked;
