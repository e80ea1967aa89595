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
 * @param chains the causal chains, oldest first
 * @param obstacles one page of them, the most severe first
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
  /** What keeps one object from its desired state. */
  public record ObjectObstacle(
      ObjectRef object,
      String plugin,
      String code,
      @Nullable String reason,
      List<String> details,
      Instant since,
      String sentence) {}
}
