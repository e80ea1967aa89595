package dev.fleetstream.schemas.resource;

import io.fabric8.kubernetes.api.model.IntOrString;

/** Reads a limit that is a number or a percentage. */
final class Percentages {
  private Percentages() {}

  static boolean isPercentage(IntOrString limit) {
    return String.valueOf(limit.getValue()).endsWith("%");
  }

  /** A percentage is rounded down. */
  static int of(IntOrString limit, int total) {
    int number = Integer.parseInt(String.valueOf(limit.getValue()).replace("%", ""));
    return isPercentage(limit) ? total * number / 100 : number;
  }
}
