package dev.fleetstream.schemas.reason;

import java.util.Arrays;

/**
 * Why a decider concluded something. Decisions record its name and details, which programs read, so
 * a released name keeps its meaning and the order of its details. Its wording may change freely.
 */
public interface Reason {
  String name();

  Finding finding();

  /** A format with %s for each detail. */
  String wording();

  default Conclusion with(Object... details) {
    return new Conclusion(this, Arrays.stream(details).map(String::valueOf).toList());
  }
}
