package dev.fleetstream.decide.placement;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** The way that a revision takes over the fleet. */
public record Route(String plugin, int revision, List<Stage> waves) {
  /** One wave. */
  public record Stage(
      String name,
      List<String> clusters,
      boolean approval,
      int maxConcurrent,
      @Nullable String soak) {}

  static Route of(String plugin, int revision, List<Census> waves) {
    return new Route(
        plugin,
        revision,
        waves.stream()
            .filter(Census::isShown)
            .map(
                census ->
                    new Stage(
                        census.wave().name(),
                        List.copyOf(census.clusters().keySet()),
                        census.wave().needsApproval(),
                        census.wave().concurrency(census.clusters().size()),
                        census.wave().soak()))
            .toList());
  }
}
