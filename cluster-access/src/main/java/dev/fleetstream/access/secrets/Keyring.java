package dev.fleetstream.access.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.crypto.tink.DeterministicAead;
import com.google.crypto.tink.InsecureSecretKeyAccess;
import com.google.crypto.tink.KeysetHandle;
import com.google.crypto.tink.RegistryConfiguration;
import com.google.crypto.tink.TinkProtoKeysetFormat;
import com.google.crypto.tink.daead.DeterministicAeadConfig;
import com.google.crypto.tink.daead.PredefinedDeterministicAeadParameters;
import dev.fleetstream.schemas.json.Json;
import java.nio.ByteBuffer;
import java.security.GeneralSecurityException;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * An installation's keys, oldest first. The last seals new values, and the first makes digests.
 *
 * <p>A value's ciphertext is in the hashes of revisions and renders, and of objects on members. So
 * each older key goes on sealing the values that were in use at the last rotation, and no others.
 *
 * @param serial counts the changes
 * @param replacesLostKey someone has agreed to give up what an earlier key sealed
 */
record Keyring(List<Key> keys, int serial, boolean replacesLostKey) {
  private static final byte[] FOR_SEALING = "seal".getBytes(UTF_8);
  private static final byte[] FOR_DIGESTS = "digest".getBytes(UTF_8);

  /** A ciphertext starts with a version, the key's id, and then its synthetic IV. */
  private static final int ID_AT = 1;

  private static final int IV_AT = 5;

  /**
   * One Tink keyset with one key.
   *
   * @param keyset in base64
   * @param inUse the start of the IV of each value that it still seals
   */
  record Key(String keyset, int id, DeterministicAead cipher, Set<Long> inUse) {
    static Key parse(String keyset, Set<Long> inUse) throws GeneralSecurityException {
      DeterministicAeadConfig.register();
      KeysetHandle handle =
          TinkProtoKeysetFormat.parseKeyset(
              Base64.getDecoder().decode(keyset),
              InsecureSecretKeyAccess.get(),
              RegistryConfiguration.get());
      return new Key(
          keyset,
          handle.getPrimary().getId(),
          handle.getPrimitive(RegistryConfiguration.get(), DeterministicAead.class),
          inUse);
    }

    static Key generate() {
      try {
        DeterministicAeadConfig.register();
        byte[] keyset =
            TinkProtoKeysetFormat.serializeKeyset(
                KeysetHandle.generateNew(
                    PredefinedDeterministicAeadParameters.AES256_SIV, RegistryConfiguration.get()),
                InsecureSecretKeyAccess.get(),
                RegistryConfiguration.get());
        return parse(Base64.getEncoder().encodeToString(keyset), Set.of());
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("this Java runtime has no AES", e);
      }
    }

    byte[] encrypt(byte[] clear, byte[] purpose) {
      try {
        return cipher.encryptDeterministically(clear, purpose);
      } catch (GeneralSecurityException e) {
        throw new IllegalStateException("this Java runtime has no AES", e);
      }
    }

    @Override
    public String toString() {
      return "key " + id;
    }
  }

  static Keyring generate(boolean replacesLostKey) {
    return new Keyring(List.of(Key.generate()), 0, replacesLostKey);
  }

  /** From a Secret's data. */
  static Keyring read(JsonNode data) throws GeneralSecurityException {
    List<Key> keys = new ArrayList<>();
    do {
      Set<Long> inUse = new HashSet<>();
      ByteBuffer bytes = ByteBuffer.wrap(decode(data, field("in-use", keys.size())));
      while (bytes.remaining() >= Long.BYTES) {
        inUse.add(bytes.getLong());
      }
      keys.add(Key.parse(data.path(field("keyset", keys.size())).asString(""), inUse));
    } while (data.has(field("keyset", keys.size())));
    String serial = new String(decode(data, "serial"), UTF_8);
    return new Keyring(
        keys,
        serial.matches("\\d{1,9}") ? Integer.parseInt(serial) : 0,
        data.has("replaces-lost-key"));
  }

  ObjectNode data() {
    ObjectNode data = Json.object().put("serial", Integer.toString(serial).getBytes(UTF_8));
    if (replacesLostKey) {
      data.put("replaces-lost-key", "true".getBytes(UTF_8));
    }
    for (int i = 0; i < keys.size(); i++) {
      Key key = keys.get(i);
      data.put(field("keyset", i), key.keyset());
      if (!key.inUse().isEmpty()) {
        ByteBuffer bytes = ByteBuffer.allocate(key.inUse().size() * Long.BYTES);
        new TreeSet<>(key.inUse()).forEach(bytes::putLong);
        data.put(field("in-use", i), bytes.array());
      }
    }
    return data;
  }

  /** Adds a key. The older keys go on sealing only the values of these ciphertexts. */
  Keyring rotated(Collection<byte[]> inUse) {
    List<Key> next = new ArrayList<>();
    keys.forEach(key -> next.add(new Key(key.keyset(), key.id(), key.cipher(), Set.of())));
    next.add(Key.generate());
    return new Keyring(next, serial, replacesLostKey).leaving(inUse);
  }

  /** Adds values that the older keys go on sealing. */
  Keyring leaving(Collection<byte[]> inUse) {
    List<Key> next = new ArrayList<>();
    for (Key key : older()) {
      Set<Long> its = new HashSet<>(key.inUse());
      inUse.stream().filter(each -> isOf(key, each)).forEach(each -> its.add(iv(each)));
      next.add(new Key(key.keyset(), key.id(), key.cipher(), its));
    }
    next.add(keys.get(keys.size() - 1));
    return new Keyring(next, serial + 1, replacesLostKey);
  }

  int valuesLeftToOlderKeys() {
    return keys.stream().mapToInt(key -> key.inUse().size()).sum();
  }

  boolean hasSameFirstKeyAs(Keyring other) {
    return keys.get(0).keyset().equals(other.keys.get(0).keyset());
  }

  byte[] seal(byte[] clear) {
    for (Key key : older()) {
      if (!key.inUse().isEmpty()) {
        byte[] sealed = key.encrypt(clear, FOR_SEALING);
        if (key.inUse().contains(iv(sealed))) {
          return sealed;
        }
      }
    }
    return keys.get(keys.size() - 1).encrypt(clear, FOR_SEALING);
  }

  /** Its result stays the same through rotations. */
  byte[] sealWithFirstKey(byte[] clear) {
    return keys.get(0).encrypt(clear, FOR_SEALING);
  }

  byte[] digest(byte[] clear) {
    return keys.get(0).encrypt(clear, FOR_DIGESTS);
  }

  /** Empty if it was sealed with none of these keys. */
  Optional<byte[]> open(byte[] sealed) throws GeneralSecurityException {
    for (Key key : keys) {
      if (isOf(key, sealed)) {
        return Optional.of(key.cipher().decryptDeterministically(sealed, FOR_SEALING));
      }
    }
    return Optional.empty();
  }

  static int keyIdOf(byte[] sealed) {
    return sealed.length < IV_AT + Long.BYTES ? 0 : ByteBuffer.wrap(sealed).getInt(ID_AT);
  }

  private List<Key> older() {
    return keys.subList(0, keys.size() - 1);
  }

  private static boolean isOf(Key key, byte[] sealed) {
    return keyIdOf(sealed) == key.id();
  }

  private static long iv(byte[] sealed) {
    return ByteBuffer.wrap(sealed).getLong(IV_AT);
  }

  /** Such as "keyset" for the first key, and "keyset-2" for the second. */
  private static String field(String name, int index) {
    return index == 0 ? name : name + "-" + (index + 1);
  }

  private static byte[] decode(JsonNode data, String field) {
    return Base64.getDecoder().decode(data.path(field).asString(""));
  }
}
