package dev.fleetstream.sources.process;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.fleetstream.schemas.json.Json;
import java.net.URLEncoder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.Collection;
import java.util.Comparator;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/** Finds secrets in a text, and takes them out of a message. */
public final class Redaction {
  private static final String MASK = "***";
  private static final Pattern WORD = Pattern.compile("[A-Za-z0-9]{6,}");
  private static final Pattern BASE64 = Pattern.compile("[\\w+/-]++=*+");

  private Redaction() {}

  /** The forms that give a secret away: itself, and its base64 wherever it starts in a block. */
  public static List<String> traces(String secret) {
    List<String> traces = new ArrayList<>(List.of(secret));
    traces.addAll(encodings(secret));
    return traces;
  }

  public static String scrub(String text, Collection<String> secrets) {
    List<String> present = secrets.stream().filter(secret -> !secret.isBlank()).toList();
    List<String> encoded =
        present.stream()
            .flatMap(secret -> encodings(secret).stream())
            .filter(form -> form.length() >= 4)
            .toList();
    String clean =
        BASE64
            .matcher(text)
            .replaceAll(
                word -> encoded.stream().anyMatch(word.group()::contains) ? MASK : word.group());
    for (String piece :
        present.stream()
            .flatMap(Redaction::quotations)
            .sorted(Comparator.comparing(String::length).reversed())
            .toList()) {
      clean = clean.replace(piece, MASK);
    }
    return clean;
  }

  /**
   * The forms in which a program may quote a secret: escaped, trimmed or shortened. Its longer
   * words are included, as no escaping changes them.
   */
  private static Stream<String> quotations(String secret) {
    String json = Json.write(Json.tree(secret));
    return Stream.concat(
        Stream.of(
            secret,
            secret.strip(),
            json.substring(1, json.length() - 1),
            secret.replace("\\", "\\\\").replace("'", "\\'"),
            URLEncoder.encode(secret, UTF_8),
            secret.substring(0, Math.min(7, secret.length())) + "..."),
        WORD.matcher(secret).results().map(MatchResult::group));
  }

  /**
   * The secret's base64 at each of the three alignments, without the characters that depend on the
   * bytes around it.
   */
  private static List<String> encodings(String secret) {
    byte[] bytes = secret.getBytes(UTF_8);
    List<String> forms = new ArrayList<>();
    for (int offset = 0; offset < 3; offset++) {
      byte[] shifted = new byte[offset + bytes.length];
      System.arraycopy(bytes, 0, shifted, offset, bytes.length);
      int end = shifted.length * 8 / 6;
      int start = Math.min(end, (offset * 8 + 5) / 6);
      forms.add(Base64.getEncoder().encodeToString(shifted).substring(start, end));
      forms.add(Base64.getUrlEncoder().encodeToString(shifted).substring(start, end));
    }
    return forms;
  }
}
