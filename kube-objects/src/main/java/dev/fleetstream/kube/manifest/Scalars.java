package dev.fleetstream.kube.manifest;

import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.JsonNodeFactory;

/** Gives an unquoted scalar the type that kubectl gives it, which is not quite YAML 1.1's. */
final class Scalars {
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;
  private static final Pattern INTEGER =
      Pattern.compile(
          "([-+]?)(?:0[xX]0*([0-9a-fA-F]{1,16})|0[bB]0*([01]{1,64})|0[oO]?0*([0-7]{1,22})"
              + "|(0|[1-9][0-9]{0,19}))");
  private static final int[] RADIX_OF_GROUP = {0, 0, 16, 2, 8, 10};
  private static final Pattern FLOAT =
      Pattern.compile("[-+]?(\\.[0-9]++|[0-9]++(\\.[0-9]*+)?)([eE][-+]?[0-9]++)?");
  private static final Pattern NOT_FINITE =
      Pattern.compile("[-+]?\\.(inf|Inf|INF)|\\.(nan|NaN|NAN)");

  private Scalars() {}

  /** Infinity and NaN, which JSON cannot carry, all come back as NaN. */
  static JsonNode resolve(String text) {
    return switch (text) {
      case "", "~", "null", "Null", "NULL" -> NODES.nullNode();
      case "y", "Y", "yes", "Yes", "YES", "on", "On", "ON", "true", "True", "TRUE" ->
          NODES.booleanNode(true);
      case "n", "N", "no", "No", "NO", "off", "Off", "OFF", "false", "False", "FALSE" ->
          NODES.booleanNode(false);
      default -> number(text).orElseGet(() -> NODES.stringNode(text));
    };
  }

  private static boolean startsLikeANumber(String text) {
    return !text.isEmpty() && "+-.0123456789".indexOf(text.charAt(0)) >= 0;
  }

  /** Most numbers are, and the patterns take several times as long as parsing the YAML. */
  private static boolean isSmallDecimal(String text) {
    for (int i = 0; i < text.length(); i++) {
      if (text.charAt(i) < '0' || text.charAt(i) > '9') {
        return false;
      }
    }
    return text.length() == 1 || (text.length() < 10 && text.charAt(0) != '0');
  }

  /** kubectl passes numbers through JSON text, where 1e3 and 1.0 come out as integers. */
  private static JsonNode ofDouble(double value) {
    return value == Math.rint(value) && Math.abs(value) < 0x1p63
        ? ofInteger(BigDecimal.valueOf(value).toBigInteger())
        : NODES.numberNode(value);
  }

  private static Optional<JsonNode> number(String text) {
    if (!startsLikeANumber(text)) {
      return Optional.empty();
    }
    if (isSmallDecimal(text)) {
      return Optional.of(NODES.numberNode(Integer.parseInt(text)));
    }
    if (NOT_FINITE.matcher(text).matches()) {
      return Optional.of(NODES.numberNode(Double.NaN));
    }
    String digits = text.replace("_", "");
    Matcher integer = INTEGER.matcher(digits);
    if (integer.matches()) {
      for (int group = 2; group < RADIX_OF_GROUP.length; group++) {
        if (integer.group(group) != null) {
          return Optional.of(
              ofInteger(
                  new BigInteger(integer.group(1) + integer.group(group), RADIX_OF_GROUP[group])));
        }
      }
    }
    return FLOAT.matcher(digits).matches()
        ? Optional.of(Double.parseDouble(digits)).filter(Double::isFinite).map(Scalars::ofDouble)
        : Optional.empty();
  }

  /** The same node types as a JSON parser picks, so that equal trees compare equal. */
  private static JsonNode ofInteger(BigInteger value) {
    if (value.bitLength() < Integer.SIZE) {
      return NODES.numberNode(value.intValue());
    }
    return value.bitLength() < Long.SIZE
        ? NODES.numberNode(value.longValue())
        : NODES.numberNode(value.doubleValue());
  }
}
