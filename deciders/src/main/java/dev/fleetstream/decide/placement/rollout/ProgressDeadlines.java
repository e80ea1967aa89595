package dev.fleetstream.decide.placement.rollout;

import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.bindings.BindingGroup;
import dev.fleetstream.decide.placement.bindings.BindingIndex;
import dev.fleetstream.decide.placement.bindings.BindingStore;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.schemas.resource.Durations;
import dev.fleetstream.schemas.resource.Rollout;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * spec.rollout.progressDeadline, which counts all the time for which an admitted cluster has been
 * unhealthy, so that a crash loop fails too. The rollout has one clock, and each unhealthy binding
 * notes its reading, so time passes without a write to any binding.
 */
final class ProgressDeadlines {
  /**
   * What a check has found.
   *
   * @param failed how many clusters are past their deadline
   * @param first the first of them, by wave and name
   * @param changed the clusters whose bindings do not say so yet, or still do
   * @param running some cluster is unhealthy and has time left
   */
  record Check(int failed, Optional<Binding> first, List<String> changed, boolean running) {}

  private final StoredPlugin plugin;
  private final Rollout spec;
  private final BindingStore bindings;
  private final BindingIndex index;

  ProgressDeadlines(StoredPlugin plugin, Rollout spec, BindingStore bindings) {
    this.plugin = plugin;
    this.spec = spec;
    this.bindings = bindings;
    this.index = bindings.index(plugin.name());
  }

  static boolean isMissed(StoredPlugin plugin, Rollout spec, Binding binding) {
    return binding.isUnhealthyInRollout()
        && binding.unhealthyMillis(plugin.progress().getClock())
            >= Durations.parse(spec.deadline()).toMillis();
  }

  /**
   * Moves the clock on. It reads only the bindings whose health has changed, or whose time is up.
   */
  Check advance(long elapsed, List<WaveProgress> waves) {
    Progress progress = plugin.editProgress();
    long clock = progress.getClock() + elapsed;
    progress.setClock(clock);
    members(BindingGroup.TIMING_OUTDATED).forEach(binding -> binding.updateTiming(clock));
    for (String wave : progress.getPassed()) {
      members(BindingGroup.RECOVERED, wave).forEach(binding -> binding.resetUnhealthyTime(clock));
    }
    List<Binding> overdue = new ArrayList<>();
    Optional<String> next = index.valueAfter("", BindingGroup.TIMED);
    while (next.isPresent() && isOverdue(next.get())) {
      overdue.addAll(members(BindingGroup.TIMED, next.get()));
      next = index.valueAfter(next.get(), BindingGroup.TIMED);
    }
    return new Check(
        overdue.size() + waves.stream().mapToInt(wave -> wave.count(BindingGroup.FAILED)).sum(),
        waves.stream().flatMap(wave -> firstFailed(wave, overdue).stream()).findFirst(),
        Stream.concat(
                overdue.stream().map(Binding::cluster),
                index.all(BindingGroup.NO_LONGER_FAILED).stream())
            .toList(),
        next.isPresent());
  }

  /** The bindings that share this value have been unhealthy for equally long. */
  private boolean isOverdue(String value) {
    return isMissed(plugin, spec, binding(index.first(1, BindingGroup.TIMED, value).get(0)));
  }

  private Optional<Binding> firstFailed(WaveProgress wave, List<Binding> overdue) {
    return Stream.concat(
            wave.first(BindingGroup.FAILED).map(this::binding).stream(),
            overdue.stream().filter(binding -> wave.name().equals(binding.entry().getWave())))
        .min(Comparator.comparing(Binding::cluster));
  }

  private List<Binding> members(BindingGroup group, Object... values) {
    return index.all(group, values).stream().map(this::binding).toList();
  }

  private Binding binding(String cluster) {
    return bindings.require(plugin.name(), cluster);
  }
}
