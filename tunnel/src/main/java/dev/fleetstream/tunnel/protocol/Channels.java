package dev.fleetstream.tunnel.protocol;

import dev.fleetstream.schemas.FleetstreamException;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.channel.ChannelInitializer;
import io.netty.channel.ChannelOutboundInvoker;
import io.netty.channel.EventLoop;
import io.netty.channel.MultiThreadIoEventLoopGroup;
import io.netty.channel.nio.NioIoHandler;
import io.netty.channel.socket.nio.NioServerSocketChannel;
import io.netty.handler.codec.http2.DefaultHttp2WindowUpdateFrame;
import io.netty.handler.codec.http2.Http2FrameCodecBuilder;
import io.netty.handler.codec.http2.Http2MultiplexHandler;
import io.netty.handler.codec.http2.Http2Settings;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.handler.codec.http2.Http2StreamChannelBootstrap;
import io.netty.handler.codec.http2.Http2StreamFrameToHttpObjectCodec;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.DefaultThreadFactory;
import io.netty.util.concurrent.Future;
import java.net.InetSocketAddress;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** What the pipelines of both ends have in common. */
public final class Channels {
  private static final Logger LOG = LoggerFactory.getLogger(Channels.class);

  /** What one stream may have under way, which bounds both its speed and its memory. */
  private static final int STREAM_WINDOW = 256 << 10;

  /** So wide that streams whose readers are slow never hold up the others. */
  private static final int CONNECTION_WINDOW = 1 << 30;

  /** One connection between replicas carries the watches of hundreds of members. */
  private static final int STREAMS = 100_000;

  private static final int HEADER_BYTES = 64 << 10;

  private Channels() {}

  /** One thread, which is the only one to touch the state of an agent or a gateway. */
  public static EventLoop newLoop(String name) {
    return new MultiThreadIoEventLoopGroup(
            1, new DefaultThreadFactory(name, /* daemon= */ true), NioIoHandler.newFactory())
        .next();
  }

  /**
   * Binds the server's port, and blocks until that is done.
   *
   * @param flags those that set the address, for the error
   */
  public static Channel listen(ServerBootstrap server, InetSocketAddress address, String flags) {
    ChannelFuture binding =
        server.channel(NioServerSocketChannel.class).bind(address).awaitUninterruptibly();
    if (!binding.isSuccess()) {
      throw new FleetstreamException(
          "cannot listen on %s port %d: %s. Choose another %s, or stop what is using it."
              .formatted(
                  address.getHostString(), address.getPort(), binding.cause().getMessage(), flags),
          binding.cause());
    }
    return binding.channel();
  }

  /** Makes the connection an HTTP/2 server. Each stream gets a handler of HTTP objects. */
  public static void serveStreams(Channel connection, Supplier<ChannelHandler> handlers) {
    speakHttp2(
        connection,
        // A member that is paused or removed has all its watches cancelled at once.
        Http2FrameCodecBuilder.forServer()
            .decoderEnforceMaxRstFramesPerWindow(0, 0)
            .encoderEnforceMaxRstFramesPerWindow(0, 0),
        stream ->
            stream.pipeline().addLast(new Http2StreamFrameToHttpObjectCodec(true), handlers.get()));
  }

  /** Makes the connection an HTTP/2 client, whose peer can start no stream. */
  public static void requestStreams(Channel connection) {
    speakHttp2(connection, Http2FrameCodecBuilder.forClient(), Channels::close);
  }

  /** Opens a stream that takes a request's HTTP objects, and gives the handler the response's. */
  public static Future<Http2StreamChannel> openStream(Channel connection, ChannelHandler handler) {
    return new Http2StreamChannelBootstrap(connection)
        .handler(
            initializer(
                stream ->
                    stream
                        .pipeline()
                        .addLast(new Http2StreamFrameToHttpObjectCodec(false), handler)))
        .open();
  }

  public static ChannelHandler initializer(Consumer<Channel> setup) {
    return new ChannelInitializer<>() {
      @Override
      protected void initChannel(Channel channel) {
        setup.accept(channel);
      }
    };
  }

  /** Nothing can be done about a close that fails. */
  public static void close(ChannelOutboundInvoker channel) {
    var unused = channel.close();
  }

  /** A write that fails closes the channel. */
  public static void send(Channel channel, Object message) {
    channel.writeAndFlush(message).addListener(ChannelFutureListener.CLOSE_ON_FAILURE);
  }

  /** Sends the end of a response, and then closes the stream or the connection. */
  public static void finish(Channel channel, Object last) {
    channel.writeAndFlush(last).addListener(ChannelFutureListener.CLOSE);
  }

  /**
   * For the end of a pipeline. It closes the connection, and logs a peer's reset or garbage only at
   * debug level.
   */
  public static ChannelHandler closeOnFault() {
    return new ChannelInboundHandlerAdapter() {
      @Override
      public void channelRead(ChannelHandlerContext context, Object unhandled) {
        ReferenceCountUtil.release(unhandled);
      }

      @Override
      public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
        LOG.debug("closing {}: {}", context.channel(), fault.toString());
        close(context);
      }
    };
  }

  private static void speakHttp2(
      Channel connection, Http2FrameCodecBuilder codec, Consumer<Channel> inbound) {
    Http2Settings settings =
        new Http2Settings()
            .initialWindowSize(STREAM_WINDOW)
            .maxConcurrentStreams(STREAMS)
            .maxHeaderListSize(HEADER_BYTES);
    if (!codec.isServer()) {
      settings.pushEnabled(false);
    }
    connection
        .pipeline()
        .addLast(codec.initialSettings(settings).gracefulShutdownTimeoutMillis(0).build());
    Keepalive.addTo(connection.pipeline());
    connection.pipeline().addLast(new Http2MultiplexHandler(initializer(inbound)), closeOnFault());
    send(connection, new DefaultHttp2WindowUpdateFrame(CONNECTION_WINDOW));
  }
}
