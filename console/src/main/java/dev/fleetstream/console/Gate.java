package dev.fleetstream.console;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import io.javalin.http.ForbiddenResponse;
import io.javalin.http.ServiceUnavailableResponse;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/** Decides who gets fleet data: this machine's users, or those whom the hub lets in. */
final class Gate {
  private static final Pattern LOOPBACK_HOST =
      Pattern.compile("(?i)(([a-z0-9-]+\\.)*localhost\\.?|127(\\.\\d{1,3}){3}|\\[::1])(:\\d*)?");

  private final String address;
  private final boolean needsToken;
  private volatile @Nullable HubLogin login;

  /** With {@code authenticate}, even loopback needs a token. */
  Gate(String address, boolean authenticate) throws UnknownHostException {
    this.address = address;
    this.needsToken = authenticate || !InetAddress.getByName(address).isLoopbackAddress();
  }

  void use(HubLogin hub) {
    login = hub;
  }

  /**
   * Any web page can point a name of its own at 127.0.0.1, and then read from there. It has no
   * token, though, so where one is needed every name will do.
   */
  void checkHost(@Nullable String host) {
    String name = requireNonNullElse(host, "");
    if (!needsToken
        && !LOOPBACK_HOST.matcher(name).matches()
        && !name.replaceFirst(":\\d*$", "").equalsIgnoreCase(address)) {
      throw new ForbiddenResponse(
          "without a login, this server answers only as localhost. Behind a proxy, start it with --authenticate.");
    }
  }

  void checkReader(@Nullable String authorization) {
    HubLogin hub = login;
    if (needsToken && hub == null) {
      throw new ServiceUnavailableResponse("no token can be checked yet");
    }
    if (needsToken) {
      requireNonNull(hub).check(authorization);
    }
  }
}
