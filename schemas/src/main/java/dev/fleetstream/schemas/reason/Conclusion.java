package dev.fleetstream.schemas.reason;

import java.util.List;

/** A reason, with the names, numbers and quoted errors that go into its sentence. */
public record Conclusion(Reason reason, List<String> details) {
  public String sentence() {
    return reason.wording().formatted(details.toArray());
  }
}
