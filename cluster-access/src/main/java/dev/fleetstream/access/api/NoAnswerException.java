package dev.fleetstream.access.api;

import dev.fleetstream.access.proxy.ProxyServer;
import io.netty.channel.ConnectTimeoutException;
import io.netty.handler.proxy.ProxyConnectException;
import io.netty.handler.ssl.NotSslRecordException;
import io.netty.handler.ssl.SslHandshakeTimeoutException;
import io.vertx.core.http.HttpClosedException;
import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.nio.channels.ClosedChannelException;
import java.nio.channels.UnresolvedAddressException;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;

/** No answer came, so a write may or may not have happened. */
public final class NoAnswerException extends ApiException {
  private static final long serialVersionUID = 1L;

  public NoAnswerException(String message) {
    super(message, null);
  }

  private NoAnswerException(String message, Throwable cause) {
    super(message, cause);
  }

  public static NoAnswerException of(URI server, @Nullable ProxyServer proxy, Throwable failure) {
    return new NoAnswerException(
        "no answer from %s%s: %s"
            .formatted(
                server.getAuthority(),
                proxy == null ? "" : " through the proxy " + proxy,
                explain(failure)),
        failure);
  }

  private static String explain(Throwable failure) {
    List<Throwable> chain =
        Stream.iterate(failure, Objects::nonNull, Throwable::getCause).limit(20).toList();
    String words =
        chain.stream()
            .map(Throwable::getMessage)
            .filter(Objects::nonNull)
            .reduce((outer, inner) -> inner)
            .orElse("the connection broke");
    if (has(chain, UnresolvedAddressException.class) || has(chain, UnknownHostException.class)) {
      return "unknown host";
    } else if (has(chain, ConnectTimeoutException.class)
        || has(chain, SslHandshakeTimeoutException.class)
        || has(chain, TimeoutException.class)) {
      return "timed out";
    } else if (has(chain, ProxyConnectException.class)) {
      return words.contains("407") || words.contains("authStatus") || words.contains("authMethod")
          ? "the proxy wants another login; give it as SCHEME://USER:PASSWORD@HOST:PORT"
          : words.substring(words.lastIndexOf(", ") + 1).strip();
    } else if (has(chain, HttpClosedException.class) || has(chain, ClosedChannelException.class)) {
      return "the connection was closed";
    } else if (has(chain, NotSslRecordException.class)) {
      return "that port does not speak TLS";
    } else if (has(chain, SSLException.class)) {
      return has(chain, CertificateException.class) || has(chain, GeneralSecurityException.class)
          ? "TLS failed, as the server's certificate does not fit the kubeconfig: " + words
          : "TLS failed: " + words;
    } else if (has(chain, ConnectException.class)) {
      return words.contains("unreachable") || words.contains("No route")
          ? words
          : "connection refused";
    }
    return words;
  }

  private static boolean has(List<Throwable> chain, Class<? extends Throwable> type) {
    return chain.stream().anyMatch(type::isInstance);
  }
}
