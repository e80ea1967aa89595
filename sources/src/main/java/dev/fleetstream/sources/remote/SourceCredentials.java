package dev.fleetstream.sources.remote;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.FleetstreamException;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeSet;

/**
 * The plain values of a Secret: {@code username} and {@code password}, or {@code token}; {@code
 * ssh-privatekey} and {@code known_hosts}; {@code ca.crt}.
 */
public record SourceCredentials(Map<String, String> values) {
  public static final SourceCredentials NONE = new SourceCredentials(Map.of());

  public SourceCredentials {
    values = Map.copyOf(values);
  }

  /** Empty if it is not set. A value made from a file tends to end in a stray line break. */
  public String get(String key) {
    return values.getOrDefault(key, "").replaceFirst("[\\r\\n]+\\z", "");
  }

  /** Git hosts and registries take a token as the password, and most accept any name with it. */
  public String username() {
    return get("username").isEmpty() ? "x-access-token" : get("username");
  }

  public String password() {
    return get("password").isEmpty() ? get("token") : get("password");
  }

  public String basic() {
    return Base64.getEncoder().encodeToString((username() + ":" + password()).getBytes(UTF_8));
  }

  Optional<String> authorization() {
    if (password().isEmpty()) {
      return Optional.empty();
    }
    boolean bearer = get("username").isEmpty() && get("password").isEmpty();
    if (bearer && !password().matches("\\p{Graph}+")) {
      throw new FleetstreamException(
          "the token has a space or a character that is not ASCII. Correct it in the Secret.");
    }
    return Optional.of(bearer ? "Bearer " + password() : "Basic " + basic());
  }

  public SourceCredentials withoutLogin() {
    return new SourceCredentials(Map.of("ca.crt", get("ca.crt")));
  }

  /** What to keep out of messages. A long user name may be a token itself. */
  public List<String> secrets() {
    String name = get("username");
    return List.of(get("password"), get("token"), name.length() < 8 ? "" : name);
  }

  @Override
  public String toString() {
    return "Credentials" + new TreeSet<>(values.keySet());
  }
}
