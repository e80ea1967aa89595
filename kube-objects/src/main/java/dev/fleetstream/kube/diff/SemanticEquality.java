package dev.fleetstream.kube.diff;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.schemas.json.Json;
import java.math.BigDecimal;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import tools.jackson.databind.JsonNode;

/** Recognises a value after the server has defaulted and respelt it. */
public final class SemanticEquality {
  private static final Pattern QUANTITY =
      Pattern.compile("(\\d{1,19}\\.?\\d{0,9}|\\.\\d{1,9})([KMGTPE]i|[numkMGTPE])?");

  /** Outside of these, "1.10" and "1.1" are different texts. */
  private static final Set<String> QUANTITY_FIELDS =
      Set.of("resources", "limits", "hard", "overhead", "sizeLimit", "capacity");

  /** In these the server keeps an empty text. */
  private static final Set<String> PLAIN_MAPS =
      Set.of("labels", "annotations", "data", "nodeSelector", "matchLabels");

  private SemanticEquality() {}

  /**
   * Whether {@code stored} may be what the server made of {@code written}. Its maps may have more
   * keys.
   */
  public static boolean holds(JsonNode stored, JsonNode written) {
    return holds(stored, written, false);
  }

  private static boolean holds(JsonNode stored, JsonNode written, boolean amounts) {
    if (stored.isMissingNode() || stored.isNull()) {
      return isOmitted(written);
    }
    if (written.isObject()) {
      return stored.isObject()
          && written.properties().stream()
              .allMatch(
                  field ->
                      holdsField(
                          field.getKey(), stored.path(field.getKey()), field.getValue(), amounts));
    }
    if (written.isArray()) {
      return stored.isArray()
          && stored.size() == written.size()
          && IntStream.range(0, written.size())
              .allMatch(i -> holds(stored.get(i), written.get(i), amounts));
    }
    return stored.equals(written)
        || ((amounts || (stored.isNumber() && written.isNumber()))
            && isSameAmount(stored, written));
  }

  private static boolean holdsField(
      String key, JsonNode stored, JsonNode written, boolean amounts) {
    if (PLAIN_MAPS.contains(key) && !stored.propertyNames().containsAll(written.propertyNames())) {
      return false;
    }
    return holds(stored, written, amounts || QUANTITY_FIELDS.contains(key));
  }

  /** The server leaves out the zero values of most fields. */
  private static boolean isOmitted(JsonNode value) {
    return Set.of("\"\"", "false", "0", "null", "{}", "[]").contains(Json.write(value));
  }

  private static boolean isSameAmount(JsonNode one, JsonNode other) {
    return amount(one)
        .flatMap(first -> amount(other).filter(second -> first.compareTo(second) == 0))
        .isPresent();
  }

  private static Optional<BigDecimal> amount(JsonNode value) {
    Matcher parts = QUANTITY.matcher(value.asString(""));
    if (!parts.matches()) {
      return Optional.empty();
    }
    BigDecimal number = new BigDecimal(parts.group(1));
    String suffix = requireNonNullElse(parts.group(2), " ");
    return Optional.of(
        suffix.endsWith("i")
            ? number.multiply(BigDecimal.valueOf(1024).pow(" KMGTPE".indexOf(suffix.charAt(0))))
            : number.scaleByPowerOfTen(3 * ("num kMGTPE".indexOf(suffix) - 3)));
  }
}
