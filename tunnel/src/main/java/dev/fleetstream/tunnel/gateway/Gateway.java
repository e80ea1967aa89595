package dev.fleetstream.tunnel.gateway;

import com.google.common.net.HostAndPort;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.tunnel.credential.AgentRegistration;
import dev.fleetstream.tunnel.credential.GatewayKeys;
import dev.fleetstream.tunnel.protocol.Channels;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.netty.bootstrap.ServerBootstrap;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelOption;
import io.netty.channel.EventLoop;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.ApplicationProtocolNegotiationHandler;
import io.netty.handler.ssl.SniHandler;
import java.net.InetSocketAddress;
import java.time.InstantSource;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.TimeUnit;

/** The service that agents dial, and through which the other services reach their members. */
public final class Gateway implements Service {
  private static final int HANDSHAKE_MILLIS = 10_000;
  private static final int ANONYMOUS_SECONDS = 30;
  private static final int RECONCILE_SECONDS = 1;

  private final EventLoop loop = Channels.newLoop("gateway");
  private final InetSocketAddress listen;
  private final HubView view;
  private final Authenticator authenticator;
  private final Tunnels tunnels;
  private final Tls tls;
  private final Replicas replicas;
  private volatile boolean keysMissing;

  /** Other replicas reach this one at the advertised host, on the same port. */
  public Gateway(
      ApiClient hub,
      InetSocketAddress listen,
      String advertised,
      InstantSource clock,
      MeterRegistry meters) {
    this.listen = listen;
    this.view = new HubView(hub, loop, this::changed);
    this.authenticator = new Authenticator(hub, view, clock);
    this.tunnels =
        new Tunnels(
            authenticator, loop, HostAndPort.fromParts(advertised, listen.getPort()).toString());
    this.tls = new Tls(view);
    this.replicas = new Replicas(loop, tls);
    Gauge.builder("fleetstream.gateway.agents", tunnels::members)
        .description("Members whose agent is connected to this process")
        .register(meters);
  }

  /** Takes the port at once, and accepts nobody before it knows who may come. */
  @Override
  public void start() {
    Channel server =
        Channels.listen(
            new ServerBootstrap()
                .group(loop)
                .option(ChannelOption.AUTO_READ, false)
                .childHandler(Channels.initializer(this::accept)),
            listen,
            "--gateway-listen");
    var unused =
        view.start()
            .thenRun(
                () -> {
                  server.config().setAutoRead(true);
                  var unusedTimer =
                      loop.scheduleWithFixedDelay(
                          this::reconcileAll, 0, RECONCILE_SECONDS, TimeUnit.SECONDS);
                });
  }

  @Override
  public Optional<String> notReady() {
    return view.problem()
        .or(
            () ->
                keysMissing
                    ? Optional.of(
                        GatewayKeys.NAME
                            + " is missing, and agents trust only its keys. Restore it from a backup")
                    : Optional.empty());
  }

  /** Nothing ends it: it waits for the hub, and for its agents. */
  @Override
  public CompletionStage<Throwable> failure() {
    return new CompletableFuture<>();
  }

  @Override
  public void close() {
    view.close();
    loop.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private void changed(String cluster) {
    tunnels.reconcile(cluster);
  }

  private void reconcileAll() {
    List<AgentRegistration> registrations = view.registrations();
    keysMissing = view.keys().isEmpty() && !registrations.isEmpty();
    registrations.forEach(registration -> tunnels.reconcile(registration.cluster()));
  }

  private void accept(Channel connection) {
    var unused =
        loop.schedule(
            () -> {
              if (!connection.hasAttr(RequestHandler.AUTHENTICATED)) {
                Channels.close(connection);
              }
            },
            ANONYMOUS_SECONDS,
            TimeUnit.SECONDS);
    connection.config().setOption(ChannelOption.SO_KEEPALIVE, true);
    connection.pipeline().addLast(new SniHandler(tls::server, HANDSHAKE_MILLIS), new Negotiation());
  }

  private RequestHandler handler() {
    return new RequestHandler(authenticator, tunnels, replicas);
  }

  private final class Negotiation extends ApplicationProtocolNegotiationHandler {
    Negotiation() {
      super(ApplicationProtocolNames.HTTP_1_1);
    }

    @Override
    protected void configurePipeline(ChannelHandlerContext context, String protocol) {
      if (protocol.equals(ApplicationProtocolNames.HTTP_2)) {
        Channels.serveStreams(context.channel(), Gateway.this::handler);
      } else {
        context.pipeline().addLast(new HttpServerCodec(), handler());
      }
    }

    /** A load balancer's health check and a port scan both end this way. */
    @Override
    public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
      Channels.close(context);
    }
  }
}
