package dev.fleetstream.tunnel.gateway;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.tunnel.credential.CertificateAuthority;
import dev.fleetstream.tunnel.credential.GatewayToken;
import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.HttpMessages;
import dev.fleetstream.tunnel.protocol.Protocol;
import dev.fleetstream.tunnel.protocol.RefusedException;
import io.netty.channel.Channel;
import io.netty.channel.ChannelHandlerContext;
import io.netty.channel.ChannelInboundHandlerAdapter;
import io.netty.handler.codec.http.DefaultFullHttpResponse;
import io.netty.handler.codec.http.FullHttpResponse;
import io.netty.handler.codec.http.HttpHeaderNames;
import io.netty.handler.codec.http.HttpHeaderValues;
import io.netty.handler.codec.http.HttpObject;
import io.netty.handler.codec.http.HttpRequest;
import io.netty.handler.codec.http.HttpResponseStatus;
import io.netty.handler.codec.http.HttpServerCodec;
import io.netty.handler.codec.http.HttpVersion;
import io.netty.handler.codec.http2.Http2StreamChannel;
import io.netty.util.AttributeKey;
import io.netty.util.ReferenceCountUtil;
import io.netty.util.concurrent.Future;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Serves the one request of an HTTP/2 stream or of an HTTP/1.1 connection. */
final class RequestHandler extends ChannelInboundHandlerAdapter {
  /** Set on a connection that has shown a valid token, and so may stay open. */
  static final AttributeKey<Boolean> AUTHENTICATED =
      AttributeKey.valueOf("fleetstream.authenticated");

  private static final Logger LOG = LoggerFactory.getLogger(RequestHandler.class);
  private static final Pattern OF_A_MEMBER = Pattern.compile(Protocol.CLUSTERS + "([^/?]+)(/.*)");

  /** The header on a request from another replica, which is not passed on again. */
  private static final String PASSED_ON = "Fleetstream-Passed-On";

  private final Authenticator authenticator;
  private final Tunnels tunnels;
  private final Replicas replicas;
  private boolean routed;
  private @Nullable Relay relay;

  RequestHandler(Authenticator authenticator, Tunnels tunnels, Replicas replicas) {
    this.authenticator = authenticator;
    this.tunnels = tunnels;
    this.replicas = replicas;
  }

  @Override
  public void channelRead(ChannelHandlerContext context, Object part) {
    if (part instanceof HttpRequest request && !routed) {
      routed = true;
      try {
        route(context.channel(), request);
      } catch (RefusedException refusal) {
        Channels.finish(context.channel(), refusal.response());
      }
    } else if (part instanceof HttpRequest) {
      // Whatever follows the one request has not been authenticated.
      relay = null;
    }
    if (relay == null) {
      ReferenceCountUtil.release(part);
    } else {
      relay.request((HttpObject) part);
    }
  }

  @Override
  public void channelWritabilityChanged(ChannelHandlerContext context) {
    if (relay != null) {
      relay.callerWritabilityChanged();
    }
  }

  @Override
  public void exceptionCaught(ChannelHandlerContext context, Throwable fault) {
    LOG.debug("closing {}: {}", context.channel(), fault.toString());
    Channels.close(context);
  }

  private void route(Channel caller, HttpRequest request) {
    String path = request.uri();
    Matcher member = OF_A_MEMBER.matcher(path);
    if (member.matches()) {
      relay(caller, request, member.group(1), member.group(2));
    } else if (path.equals(Protocol.CREDENTIAL)) {
      var unused =
          authenticator
              .exchange(request.headers())
              .handle(
                  (credential, failure) ->
                      failure == null
                          ? HttpMessages.text(HttpResponseStatus.OK, credential)
                          : notJoined(failure))
              .thenAccept(response -> Channels.finish(caller, response));
    } else if (path.equals(Protocol.TUNNEL) && !(caller instanceof Http2StreamChannel)) {
      upgrade(caller, authenticator.agent(request.headers()));
    } else if (path.startsWith(Protocol.AGENTS)) {
      throw new RefusedException(
          HttpResponseStatus.UPGRADE_REQUIRED,
          "this gateway speaks only version "
              + Protocol.VERSION
              + " of the agents' protocol, over HTTP/1.1");
    } else {
      throw new RefusedException(
          HttpResponseStatus.NOT_FOUND, "this is Fleetstream's gateway, which has no such path");
    }
  }

  private void relay(Channel caller, HttpRequest request, String cluster, String apiPath) {
    authenticator.services(request.headers(), cluster);
    (caller instanceof Http2StreamChannel ? caller.parent() : caller).attr(AUTHENTICATED).set(true);
    Optional<Channel> tunnel = tunnels.to(cluster);
    Future<Channel> connection;
    if (tunnel.isPresent()) {
      request
          .setUri(apiPath)
          .headers()
          .set(HttpMessages.endToEnd(request.headers()).remove(PASSED_ON));
      connection = caller.eventLoop().newSucceededFuture(tunnel.get());
    } else {
      String holder =
          tunnels
              .elsewhere(cluster)
              .filter(other -> !request.headers().contains(PASSED_ON))
              .orElseThrow(() -> noAgent(cluster));
      request.headers().set(PASSED_ON, true);
      connection = replicas.at(holder);
      connection.addListener(
          connected -> {
            if (!connected.isSuccess()) {
              tunnels.holderIsGone(cluster, holder);
            }
          });
    }
    request.headers().set(HttpHeaderNames.HOST, CertificateAuthority.SERVER_NAME);
    relay = new Relay(caller, cluster);
    relay.start(connection);
  }

  private void upgrade(Channel agent, GatewayToken credential) {
    FullHttpResponse accepted =
        new DefaultFullHttpResponse(HttpVersion.HTTP_1_1, HttpResponseStatus.SWITCHING_PROTOCOLS);
    accepted
        .headers()
        .set(HttpHeaderNames.CONNECTION, HttpHeaderValues.UPGRADE)
        .set(HttpHeaderNames.UPGRADE, Protocol.UPGRADE);
    agent.attr(AUTHENTICATED).set(true);
    // Once the codec has passed on the rest of the request. The agent sends no more before this.
    agent
        .eventLoop()
        .execute(
            () -> {
              if (agent.isActive()) {
                Channels.send(agent, accepted);
                agent.pipeline().remove(this).remove(HttpServerCodec.class);
                Channels.requestStreams(agent);
                tunnels.add(credential, agent);
              }
            });
  }

  private static FullHttpResponse notJoined(Throwable failure) {
    if (Futures.cause(failure) instanceof RefusedException refusal) {
      return refusal.response();
    }
    LOG.warn("cannot record a join on the hub: {}", Futures.message(failure));
    return HttpMessages.failure(
        HttpResponseStatus.SERVICE_UNAVAILABLE,
        "it cannot record the join on the hub; see its log");
  }

  private static RefusedException noAgent(String cluster) {
    return new RefusedException(
        HttpResponseStatus.SERVICE_UNAVAILABLE,
        "no agent of " + cluster + " is connected to the gateway");
  }
}
