package dev.fleetstream.console.auth;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.FleetstreamException;
import io.javalin.http.ForbiddenResponse;
import io.javalin.http.ServiceUnavailableResponse;
import io.javalin.http.UnauthorizedResponse;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Decides who may read: users whom the hub authorizes, and on loopback the user who started the
 * server.
 */
public final class AccessControl {
  private static final Pattern LOOPBACK_HOST =
      Pattern.compile("(?i)(([a-z0-9-]+\\.)*localhost\\.?|127(\\.\\d{1,3}){3}|\\[::1])(:\\d*)?");
  private static final Pattern BEARER = Pattern.compile("(?i)Bearer +(\\S+)");
  private static final String WHERE =
      "The server makes a new one at each start, and keeps it in the file `token` of its data folder";

  private final String address;
  private final @Nullable LoopbackToken own;
  private volatile @Nullable HubAuthenticator login;

  /** With {@code authenticate}, only the hub's tokens count, even on loopback. */
  public AccessControl(String address, boolean authenticate) throws UnknownHostException {
    this.address = address;
    this.own =
        authenticate || !InetAddress.getByName(address).isLoopbackAddress()
            ? null
            : new LoopbackToken();
  }

  public Optional<String> ownToken() {
    return Optional.ofNullable(own).map(LoopbackToken::text);
  }

  public void use(HubAuthenticator hub) {
    login = hub;
  }

  /**
   * Guards against DNS rebinding: a web page can point its own name at 127.0.0.1, and read the
   * routes that need no token.
   */
  public void checkHost(@Nullable String host) {
    String name = requireNonNullElse(host, "");
    if (own != null
        && !LOOPBACK_HOST.matcher(name).matches()
        && !name.replaceFirst(":\\d*$", "").equalsIgnoreCase(address)) {
      throw new ForbiddenResponse(
          "this server answers only as localhost. Behind a proxy, start it with --authenticate.");
    }
  }

  public void checkReader(@Nullable String authorization) {
    String token = bearer(authorization);
    if (own == null) {
      checkWithHub(token);
    } else if (!own.matches(token)) {
      checkOtherOnLoopback(token);
    }
  }

  /**
   * Whether the sender may see the metrics and the probes' reasons, which name clusters and
   * plugins. Off loopback anyone may, as scrapers and kubelets send no token.
   */
  public boolean mayMonitor(@Nullable String authorization) {
    return own == null || own.matches(bearer(authorization));
  }

  public void checkMonitor(@Nullable String authorization) {
    if (!mayMonitor(authorization)) {
      throw new UnauthorizedResponse("this server's token is required. " + WHERE);
    }
  }

  private void checkWithHub(String token) {
    HubAuthenticator hub = login;
    if (hub == null) {
      throw new ServiceUnavailableResponse("no token can be checked yet");
    }
    if (token.isEmpty()) {
      throw new UnauthorizedResponse("a bearer token for the hub is required");
    }
    hub.check(token);
  }

  private void checkOtherOnLoopback(String token) {
    HubAuthenticator hub = login;
    if (token.isEmpty()) {
      throw new UnauthorizedResponse("a token is required. " + WHERE);
    }
    if (hub == null || LoopbackToken.isOne(token)) {
      throw new UnauthorizedResponse("this is not the server's token. " + WHERE);
    }
    try {
      hub.check(token);
    } catch (UnauthorizedResponse | FleetstreamException e) {
      // The hub's error would reveal its address to someone who is not authenticated.
      throw new UnauthorizedResponse(
          "this is not the server's token, and the hub does not confirm it. " + WHERE);
    }
  }

  /** Empty if there is none. */
  private static String bearer(@Nullable String authorization) {
    Matcher bearer = BEARER.matcher(requireNonNullElse(authorization, ""));
    return bearer.matches() ? bearer.group(1) : "";
  }
}
