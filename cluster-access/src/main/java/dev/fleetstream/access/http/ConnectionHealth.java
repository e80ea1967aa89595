package dev.fleetstream.access.http;

import io.netty.handler.codec.http2.Http2Error;
import io.vertx.core.Vertx;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.HttpClientRequest;
import io.vertx.core.http.HttpConnection;
import io.vertx.core.http.StreamResetException;
import java.time.Duration;

/**
 * Closes an HTTP/2 connection that has fallen silent and answers no ping, so that its requests fail
 * and later ones take another. It counts ticks and not time, as a pause of this process says
 * nothing about the server. Only for use on the event loop.
 */
final class ConnectionHealth {
  static final Duration TICK = Duration.ofSeconds(1);
  private static final int PING_AT = 4;
  private static final int CLOSE_AT = 10;

  /** How long a ping may take after a request has timed out. */
  private static final int TICKS_AFTER_TIMEOUT = 3;

  private final HttpConnection connection;
  private final Duration tick;
  private final Vertx vertx = HttpClients.eventLoop().owner();
  private long timer;
  private int silentTicks;
  private boolean gaveUp;
  private long lastProcessedStream = Long.MAX_VALUE;

  ConnectionHealth(HttpConnection connection, Duration tick, Runnable onClose) {
    this.connection = connection;
    this.tick = tick;
    awaitTick();
    // The GOAWAY in a stream's exception cannot be read: its buffer may have been released.
    connection.goAwayHandler(goAway -> lastProcessedStream = goAway.getLastStreamId());
    connection.closeHandler(
        closed -> {
          vertx.cancelTimer(timer);
          onClose.run();
        });
  }

  /** On a slow link, a ping's answer waits behind data. So data counts as an answer. */
  void onActivity() {
    silentTicks = 0;
  }

  void requestTimedOut() {
    if (silentTicks < CLOSE_AT - TICKS_AFTER_TIMEOUT) {
      silentTicks = CLOSE_AT - TICKS_AFTER_TIMEOUT;
      ping();
    }
  }

  /** The stream was never opened, or the server has said that it did nothing with it. */
  boolean wasNotProcessed(HttpClientRequest stream, Throwable failure) {
    return stream.streamId() < 0
        || stream.streamId() > lastProcessedStream
        || (failure instanceof StreamResetException reset
            && reset.getCode() == Http2Error.REFUSED_STREAM.code());
  }

  boolean gaveUp() {
    return gaveUp;
  }

  /** A periodic timer would make up for a pause with many ticks at once. */
  private void awaitTick() {
    timer = vertx.setTimer(tick.toMillis(), id -> tick());
  }

  private void tick() {
    awaitTick();
    silentTicks++;
    if (silentTicks == PING_AT) {
      ping();
    } else if (silentTicks == CLOSE_AT) {
      gaveUp = true;
      connection.close();
    }
  }

  private void ping() {
    connection.ping(Buffer.buffer(new byte[8])).onSuccess(answer -> onActivity());
  }
}
