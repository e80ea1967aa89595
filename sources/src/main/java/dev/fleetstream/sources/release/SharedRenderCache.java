package dev.fleetstream.sources.release;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.github.benmanes.caffeine.cache.Scheduler;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.helm.ChartOutput;
import dev.fleetstream.sources.helm.LookupResolver;
import dev.fleetstream.sources.helm.ReleaseInputs;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;

/**
 * Lets clusters share a run of Helm where a chart that could generate or look up, with their
 * values, does neither.
 */
public final class SharedRenderCache {
  private final Cache<ReleaseInputs, Optional<ChartOutput>> outputs =
      Caffeine.newBuilder()
          .maximumSize(8)
          .expireAfterAccess(Duration.ofMinutes(1))
          .scheduler(Scheduler.systemScheduler())
          .build();

  /** Once a release has done either, it is not tried again with each cluster's values. */
  private final Cache<List<String>, Boolean> unshared =
      Caffeine.newBuilder().maximumSize(1_000).expireAfterAccess(Duration.ofMinutes(1)).build();

  /** The output must not be changed. */
  Optional<ChartOutput> of(
      ReleaseInputs inputs, BiFunction<ReleaseInputs, LookupResolver, ChartOutput> helm) {
    List<String> release = List.of(inputs.digest(), inputs.namespace(), inputs.name());
    if (unshared.getIfPresent(release) != null) {
      return Optional.empty();
    }
    Optional<ChartOutput> output =
        outputs.get(
            inputs,
            unused -> {
              try {
                return Optional.of(helm.apply(inputs, LookupResolver.NONE))
                    .filter(first -> first.equals(helm.apply(inputs, LookupResolver.NONE)));
              } catch (FleetstreamException theClustersOwnRenderWillTell) {
                return Optional.empty();
              }
            });
    if (output.isEmpty()) {
      unshared.put(release, true);
    }
    return output;
  }
}
