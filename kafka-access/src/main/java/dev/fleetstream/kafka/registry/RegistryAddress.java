package dev.fleetstream.kafka.registry;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.net.URI;
import java.net.URISyntaxException;
import java.net.URLDecoder;
import java.util.Base64;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * Where a schema registry is. Neither its text nor its errors show the password.
 *
 * @param login "USER:PASSWORD" for basic authentication
 */
public record RegistryAddress(URI url, @Nullable String login) {
  /**
   * Reads a URL, which may hold a login. One that is given apart wins.
   *
   * @throws IllegalArgumentException with a reason that quotes neither
   */
  public static RegistryAddress parse(String text, @Nullable String login) {
    // The login comes off first, so that no later fault can quote it.
    Matcher parts =
        Pattern.compile("(https?://)(?:([^/?#]*)@)?([^/?#@]+(?:/[^?#@]*?)?)/*").matcher(text);
    String malformed =
        "the registry's URL must read like https://host:8081, with any login percent-encoded";
    if (!parts.matches()) {
      throw new IllegalArgumentException(malformed);
    }
    URI url;
    String inline;
    try {
      url = new URI(parts.group(1) + parts.group(3).replaceFirst("/+$", ""));
      inline =
          parts.group(2) == null
              ? null
              : URLDecoder.decode(parts.group(2).replace("+", "%2B"), UTF_8);
    } catch (URISyntaxException | IllegalArgumentException quotesTheText) {
      throw new IllegalArgumentException(malformed);
    }
    if (url.getHost() == null || url.getPort() > 65_535) {
      throw new IllegalArgumentException(malformed);
    }
    String chosen = login == null ? inline : login;
    if (chosen != null && !chosen.contains(":")) {
      throw new IllegalArgumentException("the registry's login must read USER:PASSWORD");
    }
    return new RegistryAddress(url, chosen);
  }

  Optional<String> token() {
    return Optional.ofNullable(login)
        .map(text -> Base64.getEncoder().encodeToString(text.getBytes(UTF_8)));
  }

  /** A server, or a proxy before it, may quote what it was sent. */
  String scrub(String words) {
    String password = login == null ? "" : login.substring(login.indexOf(':') + 1);
    String withoutToken = token().map(token -> words.replace(token, "***")).orElse(words);
    return password.isEmpty() ? withoutToken : withoutToken.replace(password, "***");
  }

  @Override
  public String toString() {
    return url.toString();
  }
}
