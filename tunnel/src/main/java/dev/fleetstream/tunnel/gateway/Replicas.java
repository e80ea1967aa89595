package dev.fleetstream.tunnel.gateway;

import com.google.common.net.HostAndPort;
import dev.fleetstream.tunnel.protocol.Channels;
import io.netty.bootstrap.Bootstrap;
import io.netty.buffer.ByteBufAllocator;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.ssl.SslHandler;
import io.netty.util.concurrent.Future;
import io.netty.util.concurrent.Promise;
import java.util.HashMap;
import java.util.Map;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** One HTTP/2 connection to each other replica that requests are passed on to. */
final class Replicas {
  private static final Logger LOG = LoggerFactory.getLogger(Replicas.class);
  private static final int CONNECT_MILLIS = 2_000;

  private final EventLoop loop;
  private final Tls tls;
  private final Map<String, Future<Channel>> connections = new HashMap<>();

  Replicas(EventLoop loop, Tls tls) {
    this.loop = loop;
    this.tls = tls;
  }

  Future<Channel> at(String address) {
    Future<Channel> known = connections.get(address);
    return known == null ? connect(address) : known;
  }

  private Future<Channel> connect(String address) {
    HostAndPort peer = HostAndPort.fromString(address);
    SslHandler handshake = tls.client().newHandler(ByteBufAllocator.DEFAULT);
    Promise<Channel> ready = loop.newPromise();
    connections.put(address, ready);
    ready.addListener(
        done -> {
          if (!done.isSuccess()) {
            LOG.warn("cannot reach the replica at {}: {}", address, done.cause().toString());
          }
        });
    ChannelFuture dialling =
        new Bootstrap()
            .group(loop)
            .channel(NioSocketChannel.class)
            .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
            .handler(handshake)
            .connect(peer.getHost(), peer.getPort());
    Channel connection = dialling.channel();
    connection.closeFuture().addListener(closed -> connections.remove(address, ready));
    dialling.addListener(
        dialled -> {
          if (!dialled.isSuccess()) {
            ready.tryFailure(dialled.cause());
          }
        });
    handshake
        .handshakeFuture()
        .addListener(
            shaken -> {
              if (shaken.isSuccess()) {
                Channels.requestStreams(connection);
                ready.trySuccess(connection);
              } else {
                ready.tryFailure(shaken.cause());
              }
            });
    return ready;
  }
}
