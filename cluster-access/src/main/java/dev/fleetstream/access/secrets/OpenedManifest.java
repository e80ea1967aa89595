package dev.fleetstream.access.secrets;

import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * A manifest that is ready to send.
 *
 * @param clearValues the Secret values in it, both plain and in base64
 */
public record OpenedManifest(ObjectNode object, Set<String> clearValues) {
  private static final String REDACTED = "[redacted]";

  /** A shorter value is part of too many words, and is removed only where it stands alone. */
  private static final int DISTINCTIVE_CHARS = 4;

  /** Removes the values from a message, such as a server's error, also where they are quoted. */
  public String scrub(String message) {
    List<String> forms =
        clearValues.stream()
            .flatMap(value -> Stream.of(value, value.strip()))
            .flatMap(value -> Stream.of(value, escaped(value), escaped(escaped(value))))
            .filter(form -> !form.isBlank() && message.contains(form))
            .distinct()
            .sorted(Comparator.comparingInt(String::length).reversed())
            .map(
                form ->
                    form.length() < DISTINCTIVE_CHARS
                        ? "(?<!\\w)" + Pattern.quote(form) + "(?!\\w)"
                        : Pattern.quote(form))
            .toList();
    return forms.isEmpty() ? message : message.replaceAll(String.join("|", forms), REDACTED);
  }

  @Override
  public String toString() {
    return ObjectRefs.describe(ObjectRefs.of(object));
  }

  private static String escaped(String text) {
    String quoted = Json.write(Json.tree(text));
    return quoted.substring(1, quoted.length() - 1);
  }
}
