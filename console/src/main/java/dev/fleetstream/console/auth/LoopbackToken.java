package dev.fleetstream.console.auth;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.security.MessageDigest;
import java.security.SecureRandom;
import java.util.HexFormat;

/**
 * The token that a server on loopback gives the user who started it. Each start makes a new one, so
 * a token in an old log, or one that a browser sends to the port's next listener, is useless.
 */
final class LoopbackToken {
  private static final String PREFIX = "fleetstream_";

  private final String text;

  LoopbackToken() {
    byte[] bytes = new byte[20];
    new SecureRandom().nextBytes(bytes);
    this.text = PREFIX + HexFormat.of().formatHex(bytes);
  }

  /** Whether it is any server's loopback token, which must not be sent to the hub. */
  static boolean isOne(String token) {
    return token.startsWith(PREFIX);
  }

  String text() {
    return text;
  }

  boolean matches(String token) {
    return MessageDigest.isEqual(text.getBytes(UTF_8), token.getBytes(UTF_8));
  }
}
