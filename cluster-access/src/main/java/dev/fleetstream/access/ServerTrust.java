package dev.fleetstream.access;

import java.net.Socket;
import java.security.cert.CertificateException;
import java.security.cert.X509Certificate;
import java.util.Collection;
import java.util.List;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.X509ExtendedTrustManager;
import javax.net.ssl.X509TrustManager;

/** Checks a server's certificate against a name other than its address, as tls-server-name asks. */
final class ServerTrust extends X509ExtendedTrustManager {
  private static final Integer DNS_NAME = 2;
  private static final Integer IP_ADDRESS = 7;

  private final X509TrustManager authorities;
  private final String name;

  ServerTrust(X509TrustManager authorities, String name) {
    this.authorities = authorities;
    this.name = name;
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type) throws CertificateException {
    authorities.checkServerTrusted(chain, type);
    Collection<List<?>> names = chain[0].getSubjectAlternativeNames();
    if (names == null || names.stream().noneMatch(this::matches)) {
      throw new CertificateException("it is not valid for the tls-server-name");
    }
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    checkServerTrusted(chain, type);
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    checkServerTrusted(chain, type);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type) throws CertificateException {
    throw new CertificateException("this side is a client");
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, Socket socket)
      throws CertificateException {
    checkClientTrusted(chain, type);
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String type, SSLEngine engine)
      throws CertificateException {
    checkClientTrusted(chain, type);
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return authorities.getAcceptedIssuers();
  }

  private boolean matches(List<?> entry) {
    String given = String.valueOf(entry.get(1));
    if (DNS_NAME.equals(entry.get(0))) {
      return given.equalsIgnoreCase(name)
          || given.equalsIgnoreCase(name.replaceFirst("^[^.]+\\.", "*."));
    }
    return IP_ADDRESS.equals(entry.get(0)) && given.equals(name);
  }
}
