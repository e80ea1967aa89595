package dev.fleetstream.eventsource.member;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import java.util.function.Supplier;

/**
 * A period of connection to one cluster, within which its watches can resume without listing again.
 *
 * @param executor closes when the session ends
 * @param client the current one, as the kubeconfig may be rewritten
 * @param recheck is given a watch's failure, and completes once a probe has found the same cluster
 *     again
 */
record MemberSession(
    SerialExecutor executor,
    Supplier<ApiClient> client,
    Function<Throwable, CompletableFuture<?>> recheck) {
  /**
   * The longest outage that a session survives. A restore shows as a resourceVersion that went
   * back, or as a 410. After a longer outage, new writes could have raised the version again.
   */
  static final Duration LONGEST_OUTAGE = Duration.ofMinutes(1);
}
