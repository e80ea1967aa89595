package dev.fleetstream.tunnel.protocol;

import dev.fleetstream.schemas.FleetstreamException;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;

/** The gateway has understood a request, and turns it down. */
public final class RefusedException extends FleetstreamException {
  private static final long serialVersionUID = 1L;

  private final int code;

  public RefusedException(HttpResponseStatus code, String message) {
    super(message);
    this.code = code.code();
  }

  public static RefusedException unauthorized(String message) {
    return new RefusedException(HttpResponseStatus.UNAUTHORIZED, message);
  }

  public FullHttpResponse response() {
    return HttpMessages.failure(HttpResponseStatus.valueOf(code), String.valueOf(getMessage()));
  }
}
