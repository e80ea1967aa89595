package dev.fleetstream.access.secrets;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.io.ByteArrayOutputStream;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Consumer;
import java.util.function.Supplier;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Seals, opens and digests single values. Equal values give equal results, so hashes are stable.
 */
final class SealingKey {
  private static final Logger LOG = LoggerFactory.getLogger(SealingKey.class);
  private static final Pattern TOKEN = Pattern.compile("\\{\\{sealed(-bytes)?:([A-Za-z0-9_-]+)}}");

  /** A key that the hub lacks is asked for no more often than this. */
  private static final Duration ASK_AGAIN = Duration.ofSeconds(5);

  private final Supplier<CompletableFuture<Optional<Keyring>>> source;
  private final CompletableFuture<Throwable> replaced = new CompletableFuture<>();

  /** When the hub last lacked a key, by the key's id and by {@link System#nanoTime}. */
  private final Map<Integer, Long> lastMissed = new ConcurrentHashMap<>();

  private volatile Keyring keys;

  SealingKey(Keyring keys, Supplier<CompletableFuture<Optional<Keyring>>> source) {
    this.keys = keys;
    this.source = source;
  }

  static List<String> tokensIn(String text) {
    return TOKEN.matcher(text).results().map(MatchResult::group).toList();
  }

  /** Empty for text that only looks like a token. */
  static byte[] ciphertextOf(String token) {
    try {
      return Base64.getUrlDecoder()
          .decode(token.substring(token.indexOf(':') + 1, token.length() - 2));
    } catch (IllegalArgumentException notBase64) {
      return new byte[0];
    }
  }

  CompletableFuture<?> reload() {
    return source.get().thenAccept(this::update);
  }

  CompletionStage<Throwable> replaced() {
    return replaced.minimalCompletionStage();
  }

  boolean replacesLostKey() {
    return keys.replacesLostKey();
  }

  String fingerprint() {
    return Sha256.of(token("sealed-bytes", keys.sealWithFirstKey(new byte[1])));
  }

  String seal(String text) {
    return token("sealed", keys.seal(text.getBytes(UTF_8)));
  }

  /** For a value that is no part of a manifest's text, and so may be binary. */
  String sealBytes(byte[] value) {
    return token("sealed-bytes", keys.seal(value));
  }

  /**
   * Replaces each token in the text, and tells what it held. It blocks if it has to read the keys
   * again.
   *
   * @param base64 the text stands where base64 is expected, so sealed bytes have to be encoded
   */
  byte[] open(String text, boolean base64, Consumer<byte[]> opened) {
    ByteArrayOutputStream clear = new ByteArrayOutputStream();
    Matcher token = TOKEN.matcher(text);
    int at = 0;
    while (token.find()) {
      byte[] held = decrypt(ciphertextOf(token.group()));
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
    return "digest:" + Sha256.of(keys.digest(text.getBytes(UTF_8))).substring(0, 32);
  }

  private synchronized void update(Optional<Keyring> found) {
    if (found.isEmpty()) {
      LOG.warn(
          "{}. This process goes on with its copy, and will not start again without it. {}",
          KeySecret.MISSING,
          KeySecret.REMEDY);
    } else if (!found.get().hasSameFirstKeyAs(keys)) {
      replaced.complete(
          new FleetstreamException(
              "the hub's Secret %s/%s now holds another key. Start this process again to use it."
                  .formatted(WellKnownKeys.HUB_NAMESPACE, KeySecret.NAME)));
    } else if (found.get().serial() >= keys.serial()) {
      keys = found.get();
    }
  }

  private static String token(String label, byte[] sealed) {
    return "{{"
        + label
        + ":"
        + Base64.getUrlEncoder().withoutPadding().encodeToString(sealed)
        + "}}";
  }

  private byte[] decrypt(byte[] sealed) {
    try {
      Optional<byte[]> clear = keys.open(sealed);
      int id = Keyring.keyIdOf(sealed);
      Long asked = clear.isPresent() ? null : lastMissed.get(id);
      if (clear.isEmpty() && (asked == null || System.nanoTime() - asked > ASK_AGAIN.toNanos())) {
        Futures.await(reload());
        lastMissed.put(id, System.nanoTime());
      }
      return clear.isPresent()
          ? clear.get()
          : keys.open(sealed).orElseThrow(GeneralSecurityException::new);
    } catch (GeneralSecurityException e) {
      throw new FleetstreamException(
          "a Secret value was sealed with another key than those in the hub's Secret %s/%s. Restore that Secret from the latest backup, or if the key is lost, make a new revision of the plugin"
              .formatted(WellKnownKeys.HUB_NAMESPACE, KeySecret.NAME),
          e);
    }
  }
}
