package dev.fleetstream.sources.release;

import com.google.common.base.Suppliers;
import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.sources.helm.ChartOutput;
import dev.fleetstream.sources.helm.LookupResolver;
import dev.fleetstream.sources.helm.ReleaseInputs;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.function.BiFunction;
import java.util.function.Supplier;

/**
 * Lets clusters share one run of Helm. That is possible where a chart could generate a value or
 * call lookup, but with their values does neither.
 */
public final class SharedRenderCache {
  private static final Duration IDLE = Duration.ofMinutes(1);

  /** Helm runs inside the supplier, so that it holds no lock of the cache. */
  private final Cache<ReleaseInputs, Supplier<Optional<ChartOutput>>> outputs =
      CacheBuilder.newBuilder().concurrencyLevel(1).maximumSize(8).expireAfterAccess(IDLE).build();

  /**
   * The Helm releases that have done either. They are not tried again with each cluster's values.
   */
  private final Cache<List<String>, Boolean> unshared =
      CacheBuilder.newBuilder().maximumSize(1_000).expireAfterAccess(IDLE).build();

  /** Empty if the cluster needs a render of its own. The output must not be changed. */
  Optional<ChartOutput> of(
      ReleaseInputs inputs, BiFunction<ReleaseInputs, LookupResolver, ChartOutput> helm) {
    List<String> release = List.of(inputs.digest(), inputs.namespace(), inputs.name());
    if (unshared.getIfPresent(release) != null) {
      return Optional.empty();
    }
    Optional<ChartOutput> output =
        outputs
            .asMap()
            .computeIfAbsent(inputs, unused -> Suppliers.memoize(() -> renderTwice(inputs, helm)))
            .get();
    // Outputs are large and hold Secret values, and an idle cache would not evict them by itself.
    CompletableFuture.delayedExecutor(IDLE.toSeconds() + 1, TimeUnit.SECONDS)
        .execute(outputs::cleanUp);
    if (output.isEmpty()) {
      unshared.put(release, true);
    }
    return output;
  }

  private static Optional<ChartOutput> renderTwice(
      ReleaseInputs inputs, BiFunction<ReleaseInputs, LookupResolver, ChartOutput> helm) {
    try {
      return Optional.of(helm.apply(inputs, LookupResolver.NONE))
          .filter(first -> first.equals(helm.apply(inputs, LookupResolver.NONE)));
    } catch (FleetstreamException reportedByTheClustersOwnRender) {
      return Optional.empty();
    }
  }
}
