package dev.fleetstream.sources.release;

import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.bouncycastle.crypto.generators.OpenBSDBCrypt;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the generated part of a text, such as the password in an address or in a configuration
 * file, while the rest follows the inputs.
 */
final class GeneratedText {
  private static final Pattern BCRYPT = Pattern.compile("\\$2[aby]\\$10\\$[./A-Za-z0-9]{53}");
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?s)-----BEGIN [A-Z ]+-----[^-]*+-----END [A-Z ]+-----|" + BCRYPT + "|[\\w+/=-]++|.");

  private static final String BEGIN_IN_BASE64 = "LS0tLS1CRUdJTi";

  /** A shorter value may appear in a text by chance, and so is not replaced. */
  private static final int DISTINCT_CHARS = 6;

  /**
   * The values of valuesFrom that may have changed. {@code rotations} maps the known old values to
   * the new ones.
   */
  private final List<String> rotated = new ArrayList<>();

  private final Map<String, String> rotations = new HashMap<>();

  /** What has been kept in place of each newly generated text. */
  private final Map<String, String> kept = new LinkedHashMap<>();

  private final Certificates certificates = new Certificates();
  private boolean renewsKeys;

  GeneratedText(Map<String, String> secretsBefore, Map<String, String> secrets) {
    secrets.forEach(
        (path, secret) -> {
          String before = secretsBefore.getOrDefault(path, "");
          if (!secret.equals(before)) {
            rotated.add(secret);
          }
          if (!secret.equals(before) && before.length() >= DISTINCT_CHARS) {
            rotations.put(before, secret);
          }
        });
  }

  /** See {@link Certificates#conflict}. */
  Optional<String> conflict() {
    return certificates.conflict();
  }

  /** From now on no key or certificate is kept, whether as text or in base64. */
  void renewKeys() {
    renewsKeys = true;
    kept.clear();
  }

  /** The arguments are as in {@link GeneratedValues}. */
  String carryOver(
      @Nullable String previous, @Nullable String control, String first, String second) {
    if (renewsKeys && (first.contains("-----BEGIN ") || first.startsWith(BEGIN_IN_BASE64))) {
      return first;
    }
    certificates.note(previous, control, first, second);
    if (previous == null) {
      return replace(first, kept);
    }
    List<String> tokens = new ArrayList<>(tokens(first));
    List<String> old = tokens(previous);
    List<Integer> places = differences(tokens, tokens(second));
    List<Integer> oldPlaces =
        control != null
            ? differences(old, tokens(control))
            : old.size() == tokens.size() && separators(old).equals(separators(tokens))
                ? places
                : List.of();
    if (places.isEmpty() || places.size() != oldPlaces.size()) {
      remember(first, previous);
      return BCRYPT
              .matcher(first)
              .results()
              .map(MatchResult::group)
              .anyMatch(this::hashesARotatedSecret)
          ? first
          : replace(previous, rotations);
    }
    for (int i = 0; i < places.size(); i++) {
      String token = tokens.get(places.get(i));
      if (!hashesARotatedSecret(token)) {
        String earlier = replace(old.get(oldPlaces.get(i)), rotations);
        remember(token, earlier);
        tokens.set(places.get(i), earlier);
      }
    }
    return String.join("", tokens);
  }

  private void remember(String generated, String previous) {
    if (generated.length() >= DISTINCT_CHARS) {
      kept.put(generated, previous);
    }
  }

  /**
   * Such a hash must not be carried over: only its salt is generated, and the password has changed.
   */
  private boolean hashesARotatedSecret(String token) {
    return BCRYPT.matcher(token).matches()
        && rotated.stream()
            .anyMatch(secret -> OpenBSDBCrypt.checkPassword(token, secret.toCharArray()));
  }

  /**
   * The positions at which the tokens differ. Empty if the two have different separators, and so
   * cannot be aligned.
   */
  private static List<Integer> differences(List<String> one, List<String> other) {
    return separators(one).equals(separators(other))
        ? IntStream.range(0, one.size())
            .filter(i -> !one.get(i).equals(other.get(i)))
            .boxed()
            .toList()
        : List.of();
  }

  private static List<String> separators(List<String> tokens) {
    return tokens.stream().map(token -> token.matches("(?s)[^\\w+/=-]") ? token : "").toList();
  }

  private static List<String> tokens(String text) {
    return TOKEN.matcher(text).results().map(MatchResult::group).toList();
  }

  private static String replace(String text, Map<String, String> replacements) {
    String result = text;
    for (Map.Entry<String, String> each : replacements.entrySet()) {
      result = result.replace(each.getKey(), each.getValue());
    }
    return result;
  }
}
