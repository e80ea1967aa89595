package dev.fleetstream.tunnel.protocol;

import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.codec.http2.DefaultHttp2PingFrame;
import io.netty.handler.timeout.IdleStateEvent;
import io.netty.handler.timeout.IdleStateHandler;

/**
 * Closes an HTTP/2 connection whose peer no longer answers pings. The pings also keep a NAT's entry
 * alive.
 */
final class Keepalive extends ChannelInboundHandlerAdapter {
  private static final int PERIOD_SECONDS = 4;
  private static final int PINGS = 2;

  private int unanswered;

  private Keepalive() {}

  /** For a pipeline that ends with the HTTP/2 codec. */
  static void addTo(ChannelPipeline pipeline) {
    // First, where any byte counts: on a slow link a whole frame can take long.
    pipeline.addFirst(new IdleStateHandler(PERIOD_SECONDS, 0, 0)).addLast(new Keepalive());
  }

  @Override
  public void userEventTriggered(ChannelHandlerContext context, Object event) {
    if (!(event instanceof IdleStateEvent idle)) {
      context.fireUserEventTriggered(event);
      return;
    }
    unanswered = idle.isFirst() ? 0 : unanswered + 1;
    if (unanswered < PINGS) {
      Channels.send(context.channel(), new DefaultHttp2PingFrame(0));
    } else {
      // Bypasses the codec and TLS, which would first wait to send GOAWAY and close_notify.
      Channels.close(context.pipeline().firstContext());
    }
  }
}
