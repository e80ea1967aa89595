package dev.fleetstream.access.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.crypto.tink.DeterministicAead;
import com.google.crypto.tink.InsecureSecretKeyAccess;
import com.google.crypto.tink.KeysetHandle;
import com.google.crypto.tink.RegistryConfiguration;
import com.google.crypto.tink.TinkProtoKeysetFormat;
import com.google.crypto.tink.daead.DeterministicAeadConfig;
import com.google.crypto.tink.daead.PredefinedDeterministicAeadParameters;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kube.Marks;
import java.io.ByteArrayOutputStream;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.function.Consumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Seals, opens and digests single values. Equal values give equal results, so hashes are stable.
 */
final class SealingKey {
  private static final Pattern TOKEN = Pattern.compile("\\{\\{sealed(-bytes)?:([A-Za-z0-9_-]+)}}");
  private static final byte[] FOR_SEALING = "seal".getBytes(UTF_8);
  private static final byte[] FOR_DIGESTS = "digest".getBytes(UTF_8);

  private final DeterministicAead cipher;

  SealingKey(byte[] keyset) throws GeneralSecurityException {
    DeterministicAeadConfig.register();
    cipher =
        TinkProtoKeysetFormat.parseKeyset(
                keyset, InsecureSecretKeyAccess.get(), RegistryConfiguration.get())
            .getPrimitive(RegistryConfiguration.get(), DeterministicAead.class);
  }

  static byte[] newKeyset() {
    try {
      DeterministicAeadConfig.register();
      return TinkProtoKeysetFormat.serializeKeyset(
          KeysetHandle.generateNew(
              PredefinedDeterministicAeadParameters.AES256_SIV, RegistryConfiguration.get()),
          InsecureSecretKeyAccess.get(),
          RegistryConfiguration.get());
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java runtime has no AES", e);
    }
  }

  String seal(String text) {
    return token("sealed", text.getBytes(UTF_8));
  }

  /** For a value that is no part of a manifest's text, and so may be binary. */
  String sealBytes(byte[] value) {
    return token("sealed-bytes", value);
  }

  /**
   * Replaces each token in the text, and tells what it held.
   *
   * @param base64 the text stands where base64 is expected, so sealed bytes have to be encoded
   */
  byte[] open(String text, boolean base64, Consumer<byte[]> opened) {
    ByteArrayOutputStream clear = new ByteArrayOutputStream();
    Matcher token = TOKEN.matcher(text);
    int at = 0;
    while (token.find()) {
      byte[] held = decrypt(token.group(2));
      opened.accept(held);
      clear.writeBytes(text.substring(at, token.start()).getBytes(UTF_8));
      clear.writeBytes(base64 && token.group(1) != null ? Base64.getEncoder().encode(held) : held);
      at = token.end();
    }
    clear.writeBytes(text.substring(at).getBytes(UTF_8));
    return clear.toByteArray();
  }

  /** AES-SIV is a keyed pseudorandom function, so without the key no guess can be tested. */
  String digest(String text) {
    return "digest:" + Sha256.of(encrypt(text.getBytes(UTF_8), FOR_DIGESTS)).substring(0, 32);
  }

  private String token(String label, byte[] clear) {
    return "{{"
        + label
        + ":"
        + Base64.getUrlEncoder().withoutPadding().encodeToString(encrypt(clear, FOR_SEALING))
        + "}}";
  }

  private byte[] encrypt(byte[] clear, byte[] purpose) {
    try {
      return cipher.encryptDeterministically(clear, purpose);
    } catch (GeneralSecurityException e) {
      throw new IllegalStateException("this Java runtime has no AES", e);
    }
  }

  private byte[] decrypt(String token) {
    try {
      return cipher.decryptDeterministically(Base64.getUrlDecoder().decode(token), FOR_SEALING);
    } catch (GeneralSecurityException | IllegalArgumentException e) {
      throw new FleetstreamException(
          "a Secret value was sealed with another key; if the hub's Secret %s/%s was replaced, restart the event source and the applier, and give each agent a new manifest"
              .formatted(Marks.HUB_NAMESPACE, Sealing.KEYS_SECRET),
          e);
    }
  }
}
