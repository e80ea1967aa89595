package dev.fleetstream.cli.cluster.credentials;

import dev.fleetstream.schemas.json.Json;
import java.io.ByteArrayInputStream;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * When a kubeconfig user's credentials end, as far as they tell.
 *
 * @param reason a clause about "the context"
 */
public record Expiry(Kind kind, String reason, @Nullable Instant time) {
  static final Duration SOON = Duration.ofDays(90);

  /** The worst first. */
  public enum Kind {
    SOON,
    UNKNOWN,
    LASTING
  }

  /**
   * The least durable of a user's credentials.
   *
   * @param user as in a kubeconfig, with the contents of its files inline too
   */
  static Expiry of(JsonNode user, Instant now) {
    List<Expiry> found = new ArrayList<>();
    if (user.has("exec") || user.has("auth-provider")) {
      found.add(new Expiry(Kind.SOON, "the context needs a credential plugin", null));
    }
    if (user.has("tokenFile")) {
      found.add(new Expiry(Kind.UNKNOWN, "the context's token comes from a file", null));
    }
    if (user.has("token")) {
      found.add(ofToken(new BearerToken(Json.text(user, "/token")), now));
    }
    if (user.has("client-certificate-data")) {
      found.add(ofCertificate(Json.text(user, "/client-certificate-data"), now));
    }
    return found.stream()
        .min(
            Comparator.comparing(Expiry::kind)
                .thenComparing(expiry -> expiry.time() == null ? Instant.MAX : expiry.time()))
        .orElse(new Expiry(Kind.SOON, "the context has no token and no certificate", null));
  }

  private static Expiry ofToken(BearerToken token, Instant now) {
    if (token.text().startsWith("sha256~")) {
      return new Expiry(Kind.SOON, "the context has the token of an OpenShift login", null);
    }
    if (token.isOpaque()) {
      return new Expiry(Kind.UNKNOWN, "the context's token does not say when it expires", null);
    }
    if (token.isBoundToPodOrNode()) {
      return new Expiry(Kind.SOON, "the context's token ends with a Pod or Node", null);
    }
    return token
        .expiry()
        .map(time -> at("token", time, now))
        .orElse(new Expiry(Kind.LASTING, "the context's token does not expire", null));
  }

  private static Expiry ofCertificate(String base64, Instant now) {
    try {
      X509Certificate certificate =
          (X509Certificate)
              CertificateFactory.getInstance("X.509")
                  .generateCertificate(
                      new ByteArrayInputStream(Base64.getMimeDecoder().decode(base64)));
      return at("certificate", certificate.getNotAfter().toInstant(), now);
    } catch (CertificateException | IllegalArgumentException unreadable) {
      return new Expiry(Kind.UNKNOWN, "the context's certificate cannot be read", null);
    }
  }

  private static Expiry at(String what, Instant time, Instant now) {
    return new Expiry(
        time.isBefore(now.plus(SOON)) ? Kind.SOON : Kind.LASTING,
        "the context's %s expires at %s".formatted(what, time),
        time);
  }
}
