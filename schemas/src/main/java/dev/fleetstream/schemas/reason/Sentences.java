package dev.fleetstream.schemas.reason;

import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.Obstacle;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.MissingFormatArgumentException;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Puts the notes and obstacles of decisions into words. */
public final class Sentences {
  private static final Map<String, Reason> REASONS =
      Stream.<Reason[]>of(
              CommonReason.values(),
              PlacementReason.values(),
              ReconcileReason.values(),
              ObstacleReason.values())
          .flatMap(Arrays::stream)
          .collect(Collectors.toUnmodifiableMap(Reason::name, reason -> reason));

  private Sentences() {}

  public static String of(Note note) {
    return of(note.getReason(), note.getDetails(), note.getMessage());
  }

  public static String of(Obstacle obstacle) {
    return of(obstacle.getReason(), obstacle.getDetails(), obstacle.getMessage());
  }

  /**
   * The recorded sentence if there is one. A reason that this release cannot put into words is
   * shown by its name and details.
   */
  public static String of(String name, List<String> details, String recorded) {
    if (name.isEmpty() || !recorded.isEmpty()) {
      return recorded;
    }
    Reason reason = REASONS.get(name);
    try {
      return reason == null ? name + " " + details : new Conclusion(reason, details).sentence();
    } catch (MissingFormatArgumentException tooFewDetails) {
      return name + " " + details;
    }
  }
}
