package dev.fleetstream.sources.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.Certificate;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.util.Base64;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/** The authorities that a source trusts: Java's, those in SSL_CERT_FILE, and its own ca.crt. */
public record TrustedAuthorities(Map<String, String> environment, String caCrt) {
  SSLContext context() {
    try {
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      for (Certificate authority : authorities()) {
        store.setCertificateEntry(String.valueOf(store.size()), authority);
      }
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(null, factory(store).getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw unreadable(e);
    }
  }

  public String pem() {
    Base64.Encoder lines = Base64.getMimeEncoder(64, new byte[] {'\n'});
    StringBuilder pem = new StringBuilder();
    try {
      for (Certificate authority : authorities()) {
        pem.append("-----BEGIN CERTIFICATE-----\n")
            .append(lines.encodeToString(authority.getEncoded()))
            .append("\n-----END CERTIFICATE-----\n");
      }
    } catch (GeneralSecurityException | IOException e) {
      throw unreadable(e);
    }
    return pem.toString();
  }

  private Set<Certificate> authorities() throws GeneralSecurityException, IOException {
    CertificateFactory reader = CertificateFactory.getInstance("X.509");
    X509TrustManager java = (X509TrustManager) factory(null).getTrustManagers()[0];
    Set<Certificate> all = new HashSet<>(List.of(java.getAcceptedIssuers()));
    Path file = Path.of(environment.getOrDefault("SSL_CERT_FILE", ""));
    if (Files.isRegularFile(file)) {
      all.addAll(reader.generateCertificates(new ByteArrayInputStream(Files.readAllBytes(file))));
    }
    try {
      all.addAll(reader.generateCertificates(new ByteArrayInputStream(caCrt.getBytes(UTF_8))));
    } catch (CertificateException e) {
      throw new FleetstreamException("ca.crt is not a PEM certificate. Correct it in the Secret.");
    }
    return all;
  }

  private static TrustManagerFactory factory(@Nullable KeyStore store)
      throws GeneralSecurityException {
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory;
  }

  private static FleetstreamException unreadable(Exception cause) {
    return new FleetstreamException(
        "cannot read the host's certificates. Check SSL_CERT_FILE and Java's trust store.", cause);
  }
}
