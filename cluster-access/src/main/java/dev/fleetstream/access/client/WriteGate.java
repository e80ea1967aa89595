package dev.fleetstream.access.client;

import dev.fleetstream.access.api.ApiException;
import java.net.URI;
import java.util.concurrent.CompletableFuture;

/** Is asked before each request that is no GET. */
public interface WriteGate {
  WriteGate OPEN = server -> CompletableFuture.completedFuture(true);

  /** Completes once the request may be sent, or fails with an {@link ApiException}. */
  CompletableFuture<?> admit(URI server);
}
