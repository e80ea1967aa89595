package dev.fleetstream.decide.placement;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The waves through which a revision goes. */
public record Route(String plugin, int revision, List<Stage> waves) {
  /** One wave. */
  public record Stage(
      String name,
      List<String> clusters,
      boolean approval,
      int maxConcurrent,
      @Nullable String soak) {}
}
