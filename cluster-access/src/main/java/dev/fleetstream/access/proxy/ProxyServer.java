package dev.fleetstream.access.proxy;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/**
 * A proxy, and the login for it.
 *
 * @param host an IPv6 address has no brackets
 * @param username null if there is no login
 */
public record ProxyServer(
    Type type, String host, int port, @Nullable String username, String password) {
  /** How the proxy itself is spoken to. */
  public enum Type {
    HTTP,
    HTTPS,
    SOCKS5
  }

  /**
   * Reads {@code [SCHEME://][USER[:PASSWORD]@]HOST[:PORT]}.
   *
   * @param origin names the setting in errors, which never quote it
   */
  public static ProxyServer parse(String origin, String url) {
    FleetstreamException invalid =
        new FleetstreamException(
            origin
                + " is not a valid proxy; it should read like http://user:password@host:3128, with http, https or socks5");
    try {
      URI address = new URI(url.contains("://") ? url : "http://" + url);
      Type type =
          switch (requireNonNullElse(address.getScheme(), "").toLowerCase(Locale.ROOT)) {
            case "http" -> Type.HTTP;
            case "https" -> Type.HTTPS;
            case "socks5", "socks5h" -> Type.SOCKS5;
            default -> throw invalid;
          };
      if (address.getHost() == null || address.getPort() > 65_535) {
        throw invalid;
      }
      String[] login = requireNonNullElse(address.getRawUserInfo(), "").split(":", 2);
      return new ProxyServer(
          type,
          address.getHost().replaceAll("[\\[\\]]", ""),
          address.getPort() < 0 ? defaultPort(type) : address.getPort(),
          login[0].isEmpty() ? null : decode(login[0]),
          login.length < 2 ? "" : decode(login[1]));
    } catch (URISyntaxException quotesThePassword) {
      throw invalid;
    }
  }

  /** Leaves out the login. */
  @Override
  public String toString() {
    return type.name().toLowerCase(Locale.ROOT) + "://" + host + ":" + port;
  }

  private static int defaultPort(Type type) {
    return switch (type) {
      case HTTP -> 80;
      case HTTPS -> 443;
      case SOCKS5 -> 1080;
    };
  }

  /** A plus stands for a space only in a form. */
  private static String decode(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), UTF_8);
  }
}
