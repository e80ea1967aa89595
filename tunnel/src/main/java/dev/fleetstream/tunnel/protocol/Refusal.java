package dev.fleetstream.tunnel.protocol;

import dev.fleetstream.schemas.FleetstreamException;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;

/** The gateway has understood a request, and turns it down. */
public final class Refusal extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  private final int code;

  public Refusal(HttpResponseStatus code, String message) {
    super(message);
    this.code = code.code();
  }

  public static Refusal unauthorized(String message) {
    return new Refusal(HttpResponseStatus.UNAUTHORIZED, message);
  }

  public FullHttpResponse response() {
    return Messages.failure(HttpResponseStatus.valueOf(code), String.valueOf(getMessage()));
  }
}
