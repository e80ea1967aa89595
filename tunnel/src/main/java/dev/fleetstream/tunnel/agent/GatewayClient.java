package dev.fleetstream.tunnel.agent;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Throwables;
import com.google.common.net.HostAndPort;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.proxy.ProxyServer;
import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.Protocol;
import dev.fleetstream.tunnel.protocol.RefusedException;
import io.netty.bootstrap.Bootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelFuture;
import io.netty.channel.ChannelFutureListener;
import io.netty.channel.ChannelHandler;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.ChannelPipeline;
import io.netty.channel.EventLoop;
import io.netty.channel.SimpleChannelInboundHandler;
import io.netty.channel.socket.nio.NioSocketChannel;
import io.netty.handler.codec.http.DefaultFullHttpRequest;
import io.netty.handler.codec.http.FullHttpRequest;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpMethod;
import io.netty.handler.codec.http.HttpObjectAggregator;
import io.netty.handler.codec.http.HttpRequestEncoder;
import io.netty.handler.codec.http.HttpResponseDecoder;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpStatusClass;
import io.netty.handler.codec.http.HttpUtil;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import io.netty.resolver.DefaultAddressResolverGroup;
import io.netty.resolver.NoopAddressResolverGroup;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.URI;
import java.nio.channels.ClosedChannelException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.function.BiFunction;
import java.util.function.Supplier;
import javax.net.ssl.SSLException;

/** An agent's requests to its gateway, each on a connection of its own. They block. */
final class GatewayClient {
  private static final int CONNECT_MILLIS = 5_000;
  private static final int ANSWER_SECONDS = 20;
  private static final int ANSWER_BYTES = 64 << 10;

  private final EventLoop loop;
  private final URI gateway;
  private final Optional<ProxyServer> proxy;
  private final String clusterUid;
  private final SslContext tls;

  GatewayClient(EventLoop loop, URI gateway, AgentSettings settings, String clusterUid) {
    this.loop = loop;
    this.gateway = gateway;
    this.proxy =
        settings.proxy().isEmpty()
            ? new ProxyVariables(System.getenv()).proxyFor(gateway)
            : Optional.of(ProxyServer.parse("the proxy in its Secret", settings.proxy()));
    this.clusterUid = clusterUid;
    try {
      // The authority signs for the gateway alone, so the name adds nothing.
      this.tls =
          SslContextBuilder.forClient()
              .trustManager(new ByteArrayInputStream(settings.authority().getBytes(UTF_8)))
              .endpointIdentificationAlgorithm(null)
              .build();
    } catch (SSLException | IllegalArgumentException e) {
      throw new FleetstreamException(
          "the ca.crt of its Secret is no certificate. Apply its manifest again", e);
    }
  }

  /**
   * A new credential, for a join token or for an earlier credential.
   *
   * @throws RefusedException if the gateway does not accept the token
   */
  String exchange(String token, String nonce) {
    FullHttpRequest request = request(HttpMethod.POST, Protocol.CREDENTIAL, token);
    request.headers().set(Protocol.JOIN_NONCE, nonce);
    HttpUtil.setContentLength(request, 0);
    return call(
        request,
        HttpResponseStatus.OK,
        (connection, response) -> {
          Channels.close(connection);
          return response.content().toString(UTF_8);
        });
  }

  /**
   * A tunnel, each of whose streams gets one of the handlers.
   *
   * @throws RefusedException if the gateway does not accept the credential
   */
  Channel openTunnel(String credential, Supplier<ChannelHandler> handlers) {
    FullHttpRequest request = request(HttpMethod.GET, Protocol.TUNNEL, credential);
    request
        .headers()
        .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE)
        .set(HttpHeaderNames.UPGRADE, Protocol.UPGRADE);
    return call(
        request,
        HttpResponseStatus.SWITCHING_PROTOCOLS,
        (connection, response) -> {
          ChannelPipeline pipeline = connection.pipeline();
          pipeline.remove(HttpRequestEncoder.class);
          pipeline.remove(HttpObjectAggregator.class);
          Channels.serveStreams(connection, handlers);
          // Last, as it hands on the frames that came with the response.
          pipeline.remove(HttpResponseDecoder.class);
          return connection;
        });
  }

  private FullHttpRequest request(HttpMethod method, String path, String token) {
    FullHttpRequest request = new DefaultFullHttpRequest(HttpVersion.HTTP_1_1, method, path);
    request
        .headers()
        .set(HttpHeaderNames.HOST, gateway.getRawAuthority())
        .set(HttpHeaderNames.AUTHORIZATION, "Bearer " + token.strip())
        .set(Protocol.CLUSTER_UID, clusterUid);
    return request;
  }

  private <T> T call(
      FullHttpRequest request,
      HttpResponseStatus expected,
      BiFunction<Channel, FullHttpResponse, T> reader) {
    CompletableFuture<T> result = new CompletableFuture<>();
    ChannelFuture dialling = dial(new ResponseHandler<>(expected, reader, result));
    dialling.addListener(
        dialled -> {
          if (dialled.isSuccess()) {
            dialling
                .channel()
                .writeAndFlush(request)
                .addListener(ChannelFutureListener.FIRE_EXCEPTION_ON_FAILURE);
          } else {
            result.completeExceptionally(dialled.cause());
          }
        });
    try {
      return result.orTimeout(ANSWER_SECONDS, TimeUnit.SECONDS).join();
    } catch (CompletionException e) {
      Channels.close(dialling.channel());
      throw Futures.cause(e) instanceof RefusedException refusal
          ? refusal
          : unreachable(Futures.cause(e));
    }
  }

  private ChannelFuture dial(ChannelHandler responseHandler) {
    InetSocketAddress address =
        InetSocketAddress.createUnresolved(
            HostAndPort.fromString(gateway.getHost()).getHost(),
            gateway.getPort() < 0 ? 443 : gateway.getPort());
    return new Bootstrap()
        .group(loop)
        .channel(NioSocketChannel.class)
        .option(ChannelOption.CONNECT_TIMEOUT_MILLIS, CONNECT_MILLIS)
        // Behind a proxy, only the proxy may know the gateway's name.
        .resolver(
            proxy.isPresent()
                ? NoopAddressResolverGroup.INSTANCE
                : DefaultAddressResolverGroup.INSTANCE)
        .handler(
            Channels.initializer(
                connection -> {
                  proxy.ifPresent(server -> ProxyHandlers.addTo(connection.pipeline(), server));
                  connection
                      .pipeline()
                      .addLast(
                          tls.newHandler(
                              connection.alloc(), address.getHostString(), address.getPort()),
                          new HttpRequestEncoder(),
                          new HttpResponseDecoder(),
                          new HttpObjectAggregator(ANSWER_BYTES),
                          responseHandler);
                }))
        .connect(address);
  }

  private FleetstreamException unreachable(Throwable fault) {
    return new FleetstreamException(
        "cannot reach the gateway at %s%s: %s"
            .formatted(
                gateway,
                proxy.map(server -> " through the proxy " + server).orElse(""),
                explain(fault)),
        fault);
  }

  private static String explain(Throwable fault) {
    List<Throwable> chain = Throwables.getCausalChain(fault);
    if (chain.stream().anyMatch(CertificateException.class::isInstance)) {
      return "its certificate is not from the CA in the agent's manifest. Whatever stands in front of it must pass TLS through";
    } else if (chain.stream().anyMatch(NotSslRecordException.class::isInstance)) {
      return "that port does not speak TLS. Name the one of --gateway-listen";
    } else if (fault instanceof TimeoutException) {
      return "no answer within " + ANSWER_SECONDS + " s";
    }
    return requireNonNullElse(
        Throwables.getRootCause(fault).getMessage(), "it closed the connection");
  }

  private static final class ResponseHandler<T>
      extends SimpleChannelInboundHandler<FullHttpResponse> {
    private final HttpResponseStatus expected;
    private final BiFunction<Channel, FullHttpResponse, T> reader;
    private final CompletableFuture<T> result;

    ResponseHandler(
        HttpResponseStatus expected,
        BiFunction<Channel, FullHttpResponse, T> reader,
        CompletableFuture<T> result) {
      this.expected = expected;
      this.reader = reader;
      this.result = result;
    }

    @Override
    protected void channelRead0(ChannelHandlerContext context, FullHttpResponse response) {
      HttpResponseStatus status = response.status();
      if (status.equals(expected)) {
        context.pipeline().remove(this);
        result.complete(reader.apply(context.channel(), response));
        return;
      }
      String message = Json.text(Json.parse(response.content().toString(UTF_8)), "/message");
      result.completeExceptionally(
          status.codeClass() == HttpStatusClass.CLIENT_ERROR
              ? new RefusedException(status, message)
              : new IOException(message));
    }

    @Override
    public void channelInactive(ChannelHandlerContext context) {
      result.completeExceptionally(new ClosedChannelException());
    }

    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
      result.completeExceptionally(fault);
    }
  }
}
