package dev.fleetstream.tunnel.agent;

import io.netty.channel.Channel;
import java.util.ArrayDeque;
import java.util.Deque;

/**
 * Bounds the bytes of request bodies that an agent holds at once. The others wait at the gateway,
 * in the order in which they came. Only the event loop uses it.
 */
final class RequestBudget {
  /** Over the API server's own limit, so that its refusal is the one that users see. */
  static final int BYTES = 4 << 20;

  /** What a body counts for that does not say its length. */
  static final long UNKNOWN_LENGTH = 128 << 10;

  /** A body so small never waits behind large ones. */
  private static final int FREE = 16 << 10;

  private record Waiting(Channel stream, long bytes, Runnable admitted) {}

  private final Deque<Waiting> waiting = new ArrayDeque<>();
  private long used;

  /** Runs the task once there is room. The bytes count until the stream closes. */
  void admit(Channel stream, long bytes, Runnable admitted) {
    if (bytes <= FREE) {
      admitted.run();
    } else {
      waiting.add(new Waiting(stream, Math.min(bytes, BYTES), admitted));
      admitWaiting();
    }
  }

  private void admitWaiting() {
    while (!waiting.isEmpty() && used + waiting.element().bytes() <= BYTES) {
      Waiting next = waiting.remove();
      if (next.stream().isOpen()) {
        used += next.bytes();
        next.stream()
            .closeFuture()
            .addListener(
                closed -> {
                  used -= next.bytes();
                  admitWaiting();
                });
        next.admitted().run();
      }
    }
  }
}
