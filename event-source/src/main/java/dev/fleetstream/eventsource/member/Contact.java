package dev.fleetstream.eventsource.member;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.eventsource.watch.Strand;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;

/**
 * An unbroken stretch of being in touch with one cluster through one client.
 *
 * @param strand closes when the stretch ends
 * @param recheck completes once the cluster has been found to be still there and still the same
 */
record Contact(Strand strand, ApiClient client, Supplier<CompletableFuture<?>> recheck) {}
