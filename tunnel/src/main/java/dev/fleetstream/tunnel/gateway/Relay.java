package dev.fleetstream.tunnel.gateway;

import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.HttpMessages;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpResponse;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.LastHttpContent;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;

/**
 * Passes one request to a stream of a tunnel or of another replica, and its response back. Each
 * side is read only as fast as the other takes it.
 */
final class Relay extends ChannelInboundHandlerAdapter {
  private final Channel caller;
  private final String cluster;
  private final Deque<HttpObject> early = new ArrayDeque<>();
  private @Nullable Channel stream;
  private boolean responding;
  private boolean finished;

  Relay(Channel caller, String cluster) {
    this.caller = caller;
    this.cluster = cluster;
  }

  void start(Future<Channel> connection) {
    caller.config().setAutoRead(false);
    caller.closeFuture().addListener(closed -> callerClosed());
    connection.addListener(
        connected -> {
          if (!connected.isSuccess()) {
            fail("the gateway's replica that had the agent of " + cluster + " does not answer");
            return;
          }
          Future<Http2StreamChannel> opening = Channels.openStream(connection.getNow(), this);
          opening.addListener(
              opened -> {
                if (opened.isSuccess()) {
                  use(opening.getNow());
                } else {
                  disconnected();
                }
              });
        });
  }

  /** Takes the next part of the request. */
  void request(HttpObject part) {
    if (finished) {
      ReferenceCountUtil.release(part);
    } else if (stream == null) {
      early.add(part);
    } else {
      pass(part, caller, stream);
    }
  }

  void callerWritabilityChanged() {
    if (stream != null) {
      stream.config().setAutoRead(caller.isWritable());
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    caller.config().setAutoRead(context.channel().isWritable());
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object part) {
    if (part instanceof HttpResponse response) {
      responding = true;
      response.headers().set(HttpMessages.endToEnd(response.headers()));
      HttpUtil.setKeepAlive(response, false);
    }
    if (part instanceof LastHttpContent) {
      finished = true;
      Channels.finish(caller, part);
    } else {
      pass(part, context.channel(), caller);
    }
  }

  @Override
  public void channelInactive(ChannelHandlerContext context) {
    disconnected();
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
    Channels.close(context);
  }

  private void use(Channel opened) {
    if (finished) {
      Channels.close(opened);
      return;
    }
    while (!early.isEmpty()) {
      Channels.send(opened, early.remove());
    }
    stream = opened;
    caller.config().setAutoRead(opened.isWritable());
  }

  private static void pass(Object part, Channel from, Channel to) {
    Channels.send(to, part);
    if (!to.isWritable()) {
      from.config().setAutoRead(false);
    }
  }

  private void disconnected() {
    fail("the agent of " + cluster + " has disconnected from the gateway");
  }

  /** A response that has begun is reset, so that nobody takes a part of it for the whole. */
  private void fail(String why) {
    if (finished) {
      return;
    }
    finished = true;
    if (responding) {
      Channels.close(caller);
    } else {
      Channels.finish(caller, HttpMessages.failure(HttpResponseStatus.SERVICE_UNAVAILABLE, why));
    }
  }

  private void callerClosed() {
    finished = true;
    early.forEach(ReferenceCountUtil::release);
    early.clear();
    if (stream != null) {
      Channels.close(stream);
    }
  }
}
