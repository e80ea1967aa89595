package dev.fleetstream.history.explain;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.fact.IndexedAssignment;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Why a plugin or an object is as it is.
 *
 * @param plugin the one asked about, or the one that has the object
 * @param chains each from a cause to where it ended, the oldest first
 * @param obstacles one page of them, the gravest first
 */
public record Explanation(
    String cluster,
    @Nullable String plugin,
    @Nullable ObjectRef object,
    String summary,
    List<List<ExplanationStep>> chains,
    List<IndexedAssignment.Parameter> parameters,
    List<ObjectObstacle> obstacles,
    int obstacleCount) {
  /** What stands in one object's way. */
  public record ObjectObstacle(
      ObjectRef object, String plugin, String code, Instant since, String sentence) {}
}
