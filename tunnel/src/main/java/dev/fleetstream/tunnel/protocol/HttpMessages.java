package dev.fleetstream.tunnel.protocol;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.json.Json;
import io.netty.buffer.Unpooled;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.DefaultHttpHeaders;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import java.util.Map;
import java.util.regex.Pattern;
import tools.jackson.databind.node.ObjectNode;

/** The HTTP messages that an agent or a gateway makes or passes on. */
public final class HttpMessages {
  /** These are about one connection, or are the caller's login at one hop. */
  private static final Pattern OF_ONE_HOP =
      Pattern.compile(
          "(?i):.*|x-http2-.*|proxy-.*|authorization|connection|expect|host|keep-alive|te|transfer-encoding|upgrade");

  private HttpMessages() {}

  public static boolean isEndToEnd(String header) {
    return !OF_ONE_HOP.matcher(header).matches();
  }

  public static HttpHeaders endToEnd(HttpHeaders headers) {
    HttpHeaders passed = new DefaultHttpHeaders();
    for (Map.Entry<String, String> header : headers) {
      if (isEndToEnd(header.getKey())) {
        passed.add(header.getKey(), header.getValue());
      }
    }
    return passed;
  }

  /** A Kubernetes Status, whose message every client of an API server shows. */
  public static FullHttpResponse failure(HttpResponseStatus code, String message) {
    ObjectNode status =
        Json.object()
            .put("apiVersion", "v1")
            .put("kind", "Status")
            .put("status", "Failure")
            .put("code", code.code())
            .put("reason", code.reasonPhrase().replace(" ", ""))
            .put("message", message);
    return response(code, HttpHeaderValues.APPLICATION_JSON, Json.write(status));
  }

  public static FullHttpResponse text(HttpResponseStatus code, String text) {
    return response(code, HttpHeaderValues.TEXT_PLAIN, text);
  }

  private static FullHttpResponse response(
      HttpResponseStatus code, CharSequence type, String body) {
    FullHttpResponse response =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, code, Unpooled.copiedBuffer(body, UTF_8));
    response.headers().set(HttpHeaderNames.CONTENT_TYPE, type);
    HttpUtil.setContentLength(response, response.content().readableBytes());
    HttpUtil.setKeepAlive(response, false);
    return response;
  }
}
