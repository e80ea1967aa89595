package dev.fleetstream.access;

import java.net.ConnectException;
import java.net.URI;
import java.net.UnknownHostException;
import java.net.http.HttpTimeoutException;
import java.nio.channels.UnresolvedAddressException;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.TimeoutException;
import java.util.stream.Stream;
import javax.net.ssl.SSLException;

/** No answer came, so a write may or may not have happened. */
public final class NoAnswerException extends ApiException {
  private static final long serialVersionUID = 1L;

  public NoAnswerException(String message) {
    super(message, null);
  }

  private NoAnswerException(String message, Throwable cause) {
    super(message, cause);
  }

  static NoAnswerException of(URI server, Throwable failure) {
    return new NoAnswerException(
        "no answer from " + server.getAuthority() + ": " + explain(failure), failure);
  }

  /** The JDK's client mostly throws with no message, and the reason is the type of some cause. */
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
    } else if (has(chain, HttpTimeoutException.class) || has(chain, TimeoutException.class)) {
      return "timed out";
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
