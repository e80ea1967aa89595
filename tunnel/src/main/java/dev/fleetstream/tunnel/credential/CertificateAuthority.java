package dev.fleetstream.tunnel.credential;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.io.UncheckedIOException;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import org.bouncycastle.asn1.pkcs.PrivateKeyInfo;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.ExtendedKeyUsage;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.asn1.x509.KeyPurposeId;
import org.bouncycastle.asn1.x509.KeyUsage;
import org.bouncycastle.cert.X509v3CertificateBuilder;
import org.bouncycastle.cert.jcajce.JcaX509CertificateConverter;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.openssl.jcajce.JcaPKCS8Generator;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The gateway's own CA. Agents and the central services trust it alone, and it signs nothing else.
 */
public final class CertificateAuthority {
  /** The name in the certificate for a client that sends none. */
  public static final String SERVER_NAME = "gateway.fleetstream.internal";

  private static final X500Name NAME = new X500Name("CN=fleetstream-gateway-ca");

  /** Every agent has the certificate, and none could be reached any more if it expired. */
  private static final Duration LIFETIME = Duration.ofDays(36_500);

  private final X509Certificate certificate;
  private final PrivateKey key;

  /** A certificate for a server, with its key. */
  public record Issued(X509Certificate certificate, PrivateKey key) {}

  private CertificateAuthority(X509Certificate certificate, PrivateKey key) {
    this.certificate = certificate;
    this.key = key;
  }

  static CertificateAuthority create() throws GeneralSecurityException, IOException {
    KeyPair keys = newKeys();
    return new CertificateAuthority(
        sign(
            template(NAME, keys)
                .addExtension(Extension.basicConstraints, true, new BasicConstraints(0))
                .addExtension(Extension.keyUsage, true, new KeyUsage(KeyUsage.keyCertSign)),
            keys.getPrivate()),
        keys.getPrivate());
  }

  static CertificateAuthority read(String certificate, String key)
      throws GeneralSecurityException, IOException {
    if (!(new PEMParser(new StringReader(key)).readObject() instanceof PrivateKeyInfo info)) {
      throw new IOException("its key is not in PKCS #8");
    }
    return new CertificateAuthority(
        (X509Certificate)
            CertificateFactory.getInstance("X.509")
                .generateCertificate(new ByteArrayInputStream(certificate.getBytes(UTF_8))),
        KeyFactory.getInstance("EC").generatePrivate(new PKCS8EncodedKeySpec(info.getEncoded())));
  }

  public X509Certificate certificate() {
    return certificate;
  }

  public String certificatePem() {
    return pem(certificate);
  }

  String keyPem() throws IOException {
    return pem(new JcaPKCS8Generator(key, null));
  }

  public Issued issue(String serverName) throws GeneralSecurityException, IOException {
    KeyPair keys = newKeys();
    return new Issued(
        sign(
            template(new X500Name("CN=fleetstream-gateway"), keys)
                .addExtension(
                    Extension.subjectAlternativeName,
                    false,
                    new GeneralNames(new GeneralName(GeneralName.dNSName, serverName)))
                .addExtension(
                    Extension.extendedKeyUsage,
                    false,
                    new ExtendedKeyUsage(KeyPurposeId.id_kp_serverAuth)),
            key),
        keys.getPrivate());
  }

  /** Valid from 1970, for an edge machine that starts with no clock. */
  private static X509v3CertificateBuilder template(X500Name subject, KeyPair keys) {
    return new JcaX509v3CertificateBuilder(
        NAME,
        new BigInteger(120, new SecureRandom()),
        Date.from(Instant.EPOCH),
        Date.from(Instant.now().plus(LIFETIME)),
        subject,
        keys.getPublic());
  }

  private static X509Certificate sign(X509v3CertificateBuilder template, PrivateKey issuer)
      throws GeneralSecurityException {
    try {
      return new JcaX509CertificateConverter()
          .getCertificate(
              template.build(new JcaContentSignerBuilder("SHA256withECDSA").build(issuer)));
    } catch (OperatorCreationException e) {
      throw new GeneralSecurityException(e);
    }
  }

  private static KeyPair newKeys() throws GeneralSecurityException {
    KeyPairGenerator generator = KeyPairGenerator.getInstance("EC");
    generator.initialize(256);
    return generator.generateKeyPair();
  }

  private static String pem(Object value) {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
      writer.writeObject(value);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return text.toString();
  }
}
