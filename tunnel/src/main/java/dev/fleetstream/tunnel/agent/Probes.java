package dev.fleetstream.tunnel.agent;

import dev.fleetstream.schemas.Service;
import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.HttpMessages;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.timeout.ReadTimeoutHandler;
import java.net.InetSocketAddress;

/** Answers the kubelet's probes. The other services' HTTP server would double an agent's memory. */
final class Probes extends SimpleChannelInboundHandler<HttpRequest> {
  private final Service agent;

  private Probes(Service agent) {
    this.agent = agent;
  }

  static void serve(EventLoop loop, InetSocketAddress address, Service agent) {
    Channels.listen(
        new ServerBootstrap()
            .group(loop)
            .childHandler(
                Channels.initializer(
                    connection ->
                        connection
                            .pipeline()
                            .addLast(
                                new ReadTimeoutHandler(10),
                                new HttpServerCodec(),
                                new Probes(agent),
                                Channels.closeOnFault()))),
        address,
        "--port or --bind");
  }

  @Override
  protected void channelRead0(ChannelHandlerContext context, HttpRequest request) {
    FullHttpResponse response =
        switch (request.uri()) {
          case "/healthz" -> HttpMessages.text(HttpResponseStatus.OK, "ok\n");
          case "/readyz" ->
              agent.notReady().isEmpty()
                  ? HttpMessages.text(HttpResponseStatus.OK, "ok\n")
                  : HttpMessages.text(
                      HttpResponseStatus.SERVICE_UNAVAILABLE, "not connected; see the log\n");
          default -> HttpMessages.text(HttpResponseStatus.NOT_FOUND, "no such path\n");
        };
    Channels.finish(context.channel(), response);
  }
}
