package dev.fleetstream.eventsource.member;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A stretch of being in touch with one cluster, in which its watches need not list again.
 *
 * @param executor closes when the stretch ends
 * @param client the current one, as the kubeconfig may be rewritten
 * @param recheck is given a watch's failure, and completes once the cluster has been found to be
 *     still there and still the same
 */
record MemberSession(
    SerialExecutor executor,
    Supplier<ApiClient> client,
    Function<Throwable, CompletableFuture<?>> recheck) {
  /**
   * The longest outage that it outlasts. A restore shows as a version that went back, or as a 410,
   * unless the restored cluster has had the time to make up for all the writes that it lost.
   */
  static final Duration LONGEST_OUTAGE = Duration.ofMinutes(1);
}
