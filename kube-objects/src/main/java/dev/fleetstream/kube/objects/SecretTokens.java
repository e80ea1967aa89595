package dev.fleetstream.kube.objects;

import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;

/** What can be told, without the key, of a Secret value that is sealed or masked. */
public final class SecretTokens {
  /** Sealing adds 21 bytes to a value, so a token of 28 characters holds nothing. */
  private static final Pattern EMPTY =
      Pattern.compile("(?:\\{\\{sealed(?:-bytes)?:[A-Za-z0-9_-]{28}}})*+");

  private static final Pattern DIGEST = Pattern.compile("digest:[0-9a-f]{32}");

  private SecretTokens() {}

  /** Whether it is empty text, sealed or not. */
  public static boolean isEmpty(JsonNode value) {
    return value.isString() && EMPTY.matcher(value.asString()).matches();
  }

  /** Whether it is the mask of a live value. No base64 text has that form. */
  public static boolean isDigest(JsonNode value) {
    return value.isString() && DIGEST.matcher(value.asString()).matches();
  }
}
