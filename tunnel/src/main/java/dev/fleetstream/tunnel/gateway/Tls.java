package dev.fleetstream.tunnel.gateway;

import static java.util.Objects.requireNonNullElse;

import com.google.common.cache.CacheBuilder;
import com.google.common.cache.CacheLoader;
import com.google.common.cache.LoadingCache;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.tunnel.credential.CertificateAuthority;
import dev.fleetstream.tunnel.credential.GatewayKeys;
import io.netty.handler.ssl.ApplicationProtocolConfig;
import io.netty.handler.ssl.ApplicationProtocolNames;
import io.netty.handler.ssl.SslContext;
import io.netty.handler.ssl.SslContextBuilder;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.security.GeneralSecurityException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** The gateway's TLS settings, which follow its keys. */
final class Tls {
  private static final ApplicationProtocolConfig HTTP =
      new ApplicationProtocolConfig(
          ApplicationProtocolConfig.Protocol.ALPN,
          ApplicationProtocolConfig.SelectorFailureBehavior.NO_ADVERTISE,
          ApplicationProtocolConfig.SelectedListenerFailureBehavior.ACCEPT,
          ApplicationProtocolNames.HTTP_2,
          ApplicationProtocolNames.HTTP_1_1);

  private record Name(CertificateAuthority authority, String server) {}

  private final HubView view;
  private final LoadingCache<Name, SslContext> servers =
      CacheBuilder.newBuilder()
          .maximumSize(64)
          .build(
              new CacheLoader<>() {
                @Override
                public SslContext load(Name name) throws GeneralSecurityException, IOException {
                  CertificateAuthority.Issued issued = name.authority().issue(name.server());
                  return SslContextBuilder.forServer(issued.key(), issued.certificate())
                      .applicationProtocolConfig(HTTP)
                      .build();
                }
              });

  Tls(HubView view) {
    this.view = view;
  }

  /** A certificate for the name that was asked for, so the gateway need not know its addresses. */
  SslContext server(@Nullable String name) {
    return servers.getUnchecked(
        new Name(authority(), requireNonNullElse(name, CertificateAuthority.SERVER_NAME)));
  }

  /** For another replica, which is whoever has a certificate of the same authority. */
  SslContext client() {
    try {
      return SslContextBuilder.forClient()
          .trustManager(authority().certificate())
          .endpointIdentificationAlgorithm(null)
          .applicationProtocolConfig(HTTP)
          .build();
    } catch (SSLException e) {
      throw new UncheckedIOException(e);
    }
  }

  private CertificateAuthority authority() {
    return view.keys()
        .orElseThrow(() -> new FleetstreamException(GatewayKeys.NAME + " does not exist"))
        .authority();
  }
}
