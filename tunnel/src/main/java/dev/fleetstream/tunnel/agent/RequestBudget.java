package dev.fleetstream.tunnel.agent;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;

/**
 * Bounds the bytes of request bodies that an agent holds at once. The others wait at the gateway,
 * in the order in which they came. Only the event loop uses it.
 */
final class RequestBudget {
  /** Over the API server's own limit, so that its refusal is the one that users see. */
  static final int BYTES = 4 << 20;

  /** A body so small never waits behind large ones. */
  private static final int FREE = 16 << 10;

  private record Waiting(long bytes, CompletableFuture<?> released, Runnable admitted) {}

  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private long used;

  /** Runs the task once there is room. The bytes count until they are released. */
  void admit(long bytes, CompletableFuture<?> released, Runnable admitted) {
    if (bytes <= FREE) {
      admitted.run();
    } else {
      waiting.add(new Waiting(Math.min(bytes, BYTES), released, admitted));
      admitWaiting();
    }
  }

  private void admitWaiting() {
    while (!waiting.isEmpty() && used + waiting.element().bytes() <= BYTES) {
      Waiting next = waiting.remove();
      if (!next.released().isDone()) {
        used += next.bytes();
        var unused =
            next.released()
                .thenRun(
                    () -> {
                      used -= next.bytes();
                      admitWaiting();
                    });
        next.admitted().run();
      }
    }
  }
}
