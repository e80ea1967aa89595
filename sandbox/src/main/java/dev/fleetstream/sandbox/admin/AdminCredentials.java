package dev.fleetstream.sandbox.admin;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.sandbox.host.Loopback;
import dev.fleetstream.sandbox.host.PrivateFiles;
import dev.fleetstream.sandbox.host.SandboxException;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.StringReader;
import java.io.StringWriter;
import java.math.BigInteger;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyPair;
import java.security.KeyPairGenerator;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.SecureRandom;
import java.security.cert.Certificate;
import java.security.cert.CertificateFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.Date;
import java.util.HexFormat;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.bouncycastle.asn1.x500.X500Name;
import org.bouncycastle.asn1.x509.BasicConstraints;
import org.bouncycastle.asn1.x509.Extension;
import org.bouncycastle.asn1.x509.GeneralName;
import org.bouncycastle.asn1.x509.GeneralNames;
import org.bouncycastle.cert.X509CertificateHolder;
import org.bouncycastle.cert.jcajce.JcaX509v3CertificateBuilder;
import org.bouncycastle.openssl.PEMKeyPair;
import org.bouncycastle.openssl.PEMParser;
import org.bouncycastle.openssl.jcajce.JcaPEMKeyConverter;
import org.bouncycastle.openssl.jcajce.JcaPEMWriter;
import org.bouncycastle.operator.OperatorCreationException;
import org.bouncycastle.operator.jcajce.JcaContentSignerBuilder;

/**
 * The serving certificate, signing key and admin token that a folder's API servers share. The
 * certificate is also etcd's, and the only one that etcd lets in.
 */
public record AdminCredentials(Path folder) {
  private static final SecureRandom RANDOM = new SecureRandom();

  /** Keeps those of an earlier run, as copies of its kubeconfigs must go on working. */
  public static AdminCredentials loadOrCreate(Path folder) {
    AdminCredentials credentials = new AdminCredentials(folder);
    if (!Files.exists(credentials.tokenFile())) {
      credentials.create();
    }
    return credentials;
  }

  public Path certificate() {
    return folder.resolve("serving.crt");
  }

  public Path servingKey() {
    return folder.resolve("serving.key");
  }

  public Path serviceAccountKey() {
    return folder.resolve("service-accounts.key");
  }

  public Path tokenFile() {
    return folder.resolve("tokens.csv");
  }

  String token() {
    return PrivateFiles.read(tokenFile()).split(",", 2)[0];
  }

  byte[] certificatePem() {
    return PrivateFiles.read(certificate()).getBytes(UTF_8);
  }

  SSLContext trust() {
    return context(/* showCertificate= */ false);
  }

  SSLContext mutualTrust() {
    return context(/* showCertificate= */ true);
  }

  private SSLContext context(boolean showCertificate) {
    try {
      Certificate certificate =
          CertificateFactory.getInstance("X.509")
              .generateCertificate(new ByteArrayInputStream(certificatePem()));
      KeyStore store = KeyStore.getInstance(KeyStore.getDefaultType());
      store.load(null, null);
      store.setCertificateEntry("sandbox", certificate);
      if (showCertificate) {
        store.setKeyEntry("own", privateKey(), new char[0], new Certificate[] {certificate});
      }
      KeyManagerFactory keys =
          KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(store, new char[0]);
      TrustManagerFactory trust =
          TrustManagerFactory.getInstance(TrustManagerFactory.getDefaultAlgorithm());
      trust.init(store);
      SSLContext context = SSLContext.getInstance("TLS");
      context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw new SandboxException(
          "%s or its key cannot be read. Delete %s to have new ones made."
              .formatted(certificate(), folder),
          e);
    }
  }

  private PrivateKey privateKey() throws IOException {
    try (PEMParser pem = new PEMParser(new StringReader(PrivateFiles.read(servingKey())))) {
      if (pem.readObject() instanceof PEMKeyPair pair) {
        return new JcaPEMKeyConverter().getPrivateKey(pair.getPrivateKeyInfo());
      }
      throw new IOException(servingKey() + " holds no key");
    }
  }

  private void create() {
    try {
      KeyPairGenerator keys = KeyPairGenerator.getInstance("RSA");
      keys.initialize(2048);
      KeyPair serving = keys.generateKeyPair();
      PrivateFiles.write(servingKey(), pem(serving.getPrivate()));
      PrivateFiles.write(certificate(), pem(selfSigned(serving)));
      PrivateFiles.write(serviceAccountKey(), pem(keys.generateKeyPair().getPrivate()));
    } catch (GeneralSecurityException | OperatorCreationException | IOException e) {
      throw SandboxException.because("cannot create certificates in " + folder, e);
    }
    byte[] token = new byte[24];
    RANDOM.nextBytes(token);
    // Last, as its presence says that the set is complete.
    PrivateFiles.write(
        tokenFile(), HexFormat.of().formatHex(token) + ",admin,admin,system:masters\n");
  }

  private static X509CertificateHolder selfSigned(KeyPair keys)
      throws IOException, OperatorCreationException {
    X500Name name = new X500Name("CN=fleetstream-sandbox");
    GeneralName[] hosts = {
      new GeneralName(GeneralName.iPAddress, Loopback.HOST),
      new GeneralName(GeneralName.dNSName, "localhost")
    };
    Instant now = Instant.now();
    return new JcaX509v3CertificateBuilder(
            name,
            new BigInteger(120, RANDOM),
            Date.from(now.minus(Duration.ofDays(1))),
            Date.from(now.plus(Duration.ofDays(3650))),
            name,
            keys.getPublic())
        .addExtension(Extension.basicConstraints, true, new BasicConstraints(true))
        .addExtension(Extension.subjectAlternativeName, false, new GeneralNames(hosts))
        .build(new JcaContentSignerBuilder("SHA256withRSA").build(keys.getPrivate()));
  }

  private static String pem(Object value) throws IOException {
    StringWriter text = new StringWriter();
    try (JcaPEMWriter writer = new JcaPEMWriter(text)) {
      writer.writeObject(value);
    }
    return text.toString();
  }
}
