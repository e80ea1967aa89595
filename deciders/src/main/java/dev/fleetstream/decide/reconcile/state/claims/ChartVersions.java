package dev.fleetstream.decide.reconcile.state.claims;

import java.util.Arrays;
import java.util.Comparator;

/** The order of Semantic Versioning, which Helm requires of charts. It lets "v1.2" pass too. */
final class ChartVersions {
  private static final Comparator<String> IDENTIFIERS =
      Comparator.comparing((String each) -> !isNumber(each))
          .thenComparingInt(each -> isNumber(each) ? each.length() : 0)
          .thenComparing(Comparator.naturalOrder());

  private ChartVersions() {}

  static int compare(String one, String other) {
    String[] first = parts(one);
    String[] second = parts(other);
    int order = Arrays.compare(numbers(first[0]), numbers(second[0]), IDENTIFIERS);
    if (order != 0) {
      return order;
    }
    // A pre-release comes before its release.
    return first.length == 1 || second.length == 1
        ? second.length - first.length
        : Arrays.compare(first[1].split("\\.", -1), second[1].split("\\.", -1), IDENTIFIERS);
  }

  private static String[] parts(String version) {
    return version.replaceAll("^v|\\+.*", "").split("-", 2);
  }

  private static String[] numbers(String core) {
    return Arrays.copyOf((core + ".0.0").split("\\.", -1), 3);
  }

  private static boolean isNumber(String identifier) {
    return identifier.matches("\\d+");
  }
}
