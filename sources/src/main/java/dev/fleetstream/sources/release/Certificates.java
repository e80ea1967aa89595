package dev.fleetstream.sources.release;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.security.GeneralSecurityException;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.util.Arrays;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Notices where keeping a chart's certificates would leave one that is wrong. The key of a
 * generated CA is seldom in any object, so nothing more can be signed with it.
 */
final class Certificates {
  private static final Pattern PEM =
      Pattern.compile("-----BEGIN CERTIFICATE-----[^-]*+-----END CERTIFICATE-----");

  private static final String ALTERNATIVE_NAMES = "2.5.29.17";

  private final Set<X509Certificate> discarded = new HashSet<>();
  private final Set<X509Certificate> added = new LinkedHashSet<>();
  private @Nullable String renamed;

  /** The arguments are as in {@link GeneratedValues}. */
  void note(@Nullable String previous, @Nullable String control, String first, String second) {
    List<X509Certificate> wanted = in(first);
    if (wanted.isEmpty()) {
      return;
    }
    if (previous == null) {
      added.addAll(wanted);
      in(second).forEach(added::remove);
      return;
    }
    discarded.addAll(wanted);
    List<String> names = names(wanted);
    if (names.equals(names(in(second)))
        && !names.equals(names(in(control == null ? previous : control)))) {
      renamed = wanted.get(0).getSubjectX500Principal().getName();
    }
  }

  /**
   * The subject of a certificate that the chart now needs, and that cannot be issued while the
   * others are kept.
   */
  Optional<String> conflict() {
    return Optional.ofNullable(renamed)
        .or(
            () ->
                added.stream()
                    .filter(
                        certificate ->
                            !discarded.contains(certificate)
                                && discarded.stream()
                                    .anyMatch(issuer -> isSigned(certificate, issuer)))
                    .map(certificate -> certificate.getSubjectX500Principal().getName())
                    .findFirst());
  }

  private static boolean isSigned(X509Certificate certificate, X509Certificate issuer) {
    try {
      certificate.verify(issuer.getPublicKey());
      return true;
    } catch (GeneralSecurityException byAnother) {
      return false;
    }
  }

  private static List<String> names(List<X509Certificate> certificates) {
    return certificates.stream()
        .map(
            certificate ->
                certificate.getSubjectX500Principal().getName()
                    + Arrays.toString(certificate.getExtensionValue(ALTERNATIVE_NAMES)))
        .toList();
  }

  private static List<X509Certificate> in(String text) {
    return PEM.matcher(text)
        .results()
        .map(MatchResult::group)
        .flatMap(Certificates::parse)
        .toList();
  }

  private static Stream<X509Certificate> parse(String pem) {
    try {
      return Stream.of(
          (X509Certificate)
              CertificateFactory.getInstance("X.509")
                  .generateCertificate(new ByteArrayInputStream(pem.getBytes(UTF_8))));
    } catch (CertificateException onlyLooksLikeOne) {
      return Stream.of();
    }
  }
}
