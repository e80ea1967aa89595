package dev.fleetstream.access.kubeconfig;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.Objects.requireNonNullElse;

import com.google.common.primitives.Bytes;
import dev.fleetstream.schemas.FleetstreamException;
import io.fabric8.kubernetes.client.Config;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.AlgorithmParameters;
import java.security.GeneralSecurityException;
import java.security.InvalidKeyException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.security.interfaces.ECPublicKey;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HexFormat;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import javax.net.ssl.X509TrustManager;
import org.jspecify.annotations.Nullable;

/**
 * What a kubeconfig says about TLS, as PEM text that is empty where it says nothing. fabric8's own
 * reading would trust the public authorities too, and knows only some forms of key.
 */
public record TlsSettings(
    String authorities, String certificate, String key, String serverName, boolean insecure) {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----([A-Za-z0-9+/=\\s]+)-----END");
  private static final char[] NO_PASSWORD = {};
  private static final byte[] RSA_ALGORITHM = HexFormat.of().parseHex("06092a864886f70d0101010500");
  private static final byte[] EC_ALGORITHM = HexFormat.of().parseHex("06072a8648ce3d0201");

  /** Reads the files that the config names. */
  public static TlsSettings of(Config config) {
    return new TlsSettings(
        pem(config.getCaCertData(), config.getCaCertFile()),
        pem(config.getClientCertData(), config.getClientCertFile()),
        pem(config.getClientKeyData(), config.getClientKeyFile()),
        requireNonNullElse(config.getTlsServerName(), ""),
        config.isTrustCerts());
  }

  /** The kubeconfig's authorities alone, or Java's if it has none. */
  public TrustManager[] serverTrust() throws GeneralSecurityException, IOException {
    return trust(authorities.isEmpty() ? null : certificates(authorities));
  }

  /**
   * The kubeconfig's authorities, as in kubectl, and Java's. A proxy never sees the credentials.
   */
  public TrustManager[] proxyTrust() throws GeneralSecurityException, IOException {
    List<Certificate> all = certificates(authorities);
    all.addAll(List.of(((X509TrustManager) trust(null)[0]).getAcceptedIssuers()));
    return trust(all);
  }

  public KeyManager[] keyManagers() throws GeneralSecurityException, IOException {
    if (certificate.isEmpty() && key.isEmpty()) {
      return new KeyManager[0];
    }
    List<Certificate> chain = certificates(certificate);
    KeyStore store = emptyStore();
    store.setKeyEntry(
        "client",
        privateKey(chain.get(0).getPublicKey()),
        NO_PASSWORD,
        chain.toArray(Certificate[]::new));
    KeyManagerFactory factory =
        KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, NO_PASSWORD);
    return factory.getKeyManagers();
  }

  /** The key is a secret. */
  @Override
  public String toString() {
    return "TLS settings";
  }

  private PrivateKey privateKey(PublicKey own) throws GeneralSecurityException, IOException {
    for (Matcher block = BLOCK.matcher(key); block.find(); ) {
      byte[] encoded = Base64.getMimeDecoder().decode(block.group(2));
      byte[] pkcs8 =
          switch (block.group(1)) {
            case "PRIVATE KEY" -> encoded;
            case "RSA PRIVATE KEY" -> pkcs8(RSA_ALGORITHM, encoded);
            case "EC PRIVATE KEY" -> pkcs8(Bytes.concat(EC_ALGORITHM, curve(own)), encoded);
            default -> null;
          };
      if (pkcs8 != null) {
        return KeyFactory.getInstance(own.getAlgorithm())
            .generatePrivate(new PKCS8EncodedKeySpec(pkcs8));
      }
    }
    throw new InvalidKeyException();
  }

  private static byte[] curve(PublicKey own) throws GeneralSecurityException, IOException {
    AlgorithmParameters parameters = AlgorithmParameters.getInstance("EC");
    parameters.init(((ECPublicKey) own).getParams());
    return parameters.getEncoded();
  }

  /** Java reads only PKCS #8, which is a version, an algorithm and a key of the older forms. */
  private static byte[] pkcs8(byte[] algorithm, byte[] key) {
    return der(0x30, Bytes.concat(der(0x02, new byte[1]), der(0x30, algorithm), der(0x04, key)));
  }

  private static byte[] der(int tag, byte[] content) {
    int size = content.length;
    List<Integer> head =
        size < 128
            ? List.of(tag, size)
            : size < 256 ? List.of(tag, 0x81, size) : List.of(tag, 0x82, size >> 8, size);
    return Bytes.concat(Bytes.toArray(head), content);
  }

  private static List<Certificate> certificates(String text) throws GeneralSecurityException {
    List<Certificate> found = new ArrayList<>();
    for (Matcher block = BLOCK.matcher(text); block.find(); ) {
      if (block.group(1).equals("CERTIFICATE")) {
        found.add(
            CertificateFactory.getInstance("X.509")
                .generateCertificate(
                    new ByteArrayInputStream(Base64.getMimeDecoder().decode(block.group(2)))));
      }
    }
    if (found.isEmpty() && !text.isEmpty()) {
      throw new GeneralSecurityException("no certificate");
    }
    return found;
  }

  private static TrustManager[] trust(@Nullable List<Certificate> authorities)
      throws GeneralSecurityException, IOException {
    KeyStore store = null;
    if (authorities != null) {
      store = emptyStore();
      for (Certificate authority : authorities) {
        store.setCertificateEntry("authority-" + store.size(), authority);
      }
    }
    TrustManagerFactory factory =
        TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
    factory.init(store);
    return factory.getTrustManagers();
  }

  /** PKCS12 would spend 10,000 rounds on encrypting a key that never leaves memory. */
  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("JKS");
    store.load(null, null);
    return store;
  }

  /** A kubeconfig has it in base64, and a credential plugin prints it as it is. */
  private static String pem(@Nullable String data, @Nullable String file) {
    if (data != null && !data.isEmpty()) {
      return data.contains("-----BEGIN")
          ? data
          : new String(Base64.getMimeDecoder().decode(data), ISO_8859_1);
    }
    try {
      return file == null || file.isEmpty() ? "" : Files.readString(Path.of(file), ISO_8859_1);
    } catch (IOException e) {
      throw new FleetstreamException("cannot read the certificate or key file " + file, e);
    }
  }
}
