package dev.fleetstream.tunnel.agent;

import dev.fleetstream.access.proxy.ProxyServer;
import io.netty.channel.ChannelPipeline;
import io.netty.handler.proxy.HttpProxyHandler;
import io.netty.handler.proxy.Socks5ProxyHandler;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import javax.net.ssl.SSLException;

/** Leads a connection through a proxy. */
final class ProxyHandlers {
  private ProxyHandlers() {}

  static void addTo(ChannelPipeline pipeline, ProxyServer proxy) {
    InetSocketAddress address = new InetSocketAddress(proxy.host(), proxy.port());
    if (proxy.type() == ProxyServer.Type.HTTPS) {
      pipeline.addLast(
          publicTls().newHandler(pipeline.channel().alloc(), proxy.host(), proxy.port()));
    }
    if (proxy.type() == ProxyServer.Type.SOCKS5) {
      pipeline.addLast(new Socks5ProxyHandler(address, proxy.username(), proxy.password()));
    } else if (proxy.username() == null) {
      pipeline.addLast(new HttpProxyHandler(address));
    } else {
      pipeline.addLast(new HttpProxyHandler(address, proxy.username(), proxy.password()));
    }
  }

  private static SslContext publicTls() {
    try {
      return SslContextBuilder.forClient().build();
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }
}
