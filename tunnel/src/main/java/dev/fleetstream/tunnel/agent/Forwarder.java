package dev.fleetstream.tunnel.agent;

import com.google.common.collect.Maps;
import com.google.common.primitives.Bytes;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.http.Response;
import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.HttpMessages;
import io.netty.buffer.ByteBufUtil;
import io.netty.buffer.Unpooled;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultHttpContent;
import io.netty.handler.codec.http.DefaultHttpResponse;
import io.netty.handler.codec.http.HttpContent;
import io.netty.handler.codec.http.HttpHeaders;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.util.ReferenceCountUtil;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Answers one stream of the tunnel from the member's API server, with the agent's credentials. */
final class Forwarder extends ChannelInboundHandlerAdapter {
  private final ApiClient member;
  private final RequestBudget budget;
  private final List<byte[]> body = new ArrayList<>();
  private long bodyBytes;

  /** Completes when the request is no longer held. */
  private final CompletableFuture<Boolean> released = new CompletableFuture<>();

  /** Null once it has been sent on. */
  private @Nullable HttpRequest request;

  Forwarder(ApiClient member, RequestBudget budget) {
    this.member = member;
    this.budget = budget;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object part) {
    Channel stream = context.channel();
    try {
      if (part instanceof HttpRequest head) {
        begin(stream, head);
      }
      if (part instanceof HttpContent content && request != null) {
        receive(stream, request, content);
      }
    } finally {
      ReferenceCountUtil.release(part);
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
    Channels.close(context);
  }

  private void begin(Channel stream, HttpRequest head) {
    request = head;
    stream.closeFuture().addListener(closed -> released.complete(true));
    if (!(head instanceof LastHttpContent) && !head.method().equals(HttpMethod.GET)) {
      stream.config().setAutoRead(false);
      budget.admit(
          HttpUtil.getContentLength(head, RequestBudget.BYTES),
          released,
          () -> stream.config().setAutoRead(true));
    }
  }

  private void receive(Channel stream, HttpRequest head, HttpContent content) {
    bodyBytes += content.content().readableBytes();
    body.add(ByteBufUtil.getBytes(content.content()));
    if (bodyBytes > RequestBudget.BYTES) {
      request = null;
      Channels.finish(
          stream,
          HttpMessages.failure(
              HttpResponseStatus.REQUEST_ENTITY_TOO_LARGE,
              "the request is larger than an API server accepts"));
    } else if (content instanceof LastHttpContent) {
      request = null;
      forward(stream, head);
    }
  }

  private void forward(Channel stream, HttpRequest head) {
    HttpHeaders passed = HttpMessages.endToEnd(head.headers());
    CompletableFuture<Response> answer =
        member.forward(
            head.method().name(),
            head.uri(),
            Maps.toMap(passed.names(), passed::getAll),
            Bytes.concat(body.toArray(byte[][]::new)));
    body.clear();
    stream
        .closeFuture()
        .addListener(
            closed -> {
              answer.cancel(false);
              var unused = answer.thenAccept(Response::cancel);
            });
    var unused =
        answer.whenCompleteAsync(
            (response, failure) -> {
              released.complete(true);
              if (failure == null) {
                respond(stream, response);
              } else {
                Channels.finish(
                    stream,
                    HttpMessages.failure(
                        HttpResponseStatus.SERVICE_UNAVAILABLE,
                        "the agent gets no answer from its API server: "
                            + Futures.message(failure)));
              }
            },
            stream.eventLoop());
  }

  private static void respond(Channel stream, Response response) {
    if (response.code() == HttpResponseStatus.UNAUTHORIZED.code()) {
      // The caller would blame its own token, which only the gateway has seen.
      response.cancel();
      Channels.finish(
          stream,
          HttpMessages.failure(
              HttpResponseStatus.SERVICE_UNAVAILABLE,
              "the member's API server does not accept its agent's account. Apply a new manifest from `fleetstream cluster add --agent`"));
      return;
    }
    HttpResponse head =
        new DefaultHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.valueOf(response.code()));
    response.headers().forEach(head.headers()::add);
    sendThenRead(stream, head, response);
  }

  /**
   * No more is read until the gateway's window has let this through. A cut body resets the stream.
   */
  private static void sendThenRead(Channel stream, HttpObject part, Response response) {
    stream
        .writeAndFlush(part)
        .addListener(
            sent -> {
              if (!sent.isSuccess()) {
                Channels.close(stream);
                return;
              }
              var unused =
                  response
                      .read()
                      .whenCompleteAsync(
                          (bytes, failure) -> {
                            if (failure != null) {
                              Channels.close(stream);
                            } else if (bytes.isEmpty()) {
                              Channels.finish(stream, LastHttpContent.EMPTY_LAST_CONTENT);
                            } else {
                              sendThenRead(
                                  stream,
                                  new DefaultHttpContent(Unpooled.wrappedBuffer(bytes.get())),
                                  response);
                            }
                          },
                          stream.eventLoop());
            });
  }
}
