package dev.fleetstream.decide.placement.content;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Chart;
import dev.fleetstream.avro.ChartVersion;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.RenderTarget;
import dev.fleetstream.avro.state.ChartRender;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.SentRelease;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.bindings.Binding;
import dev.fleetstream.decide.placement.selection.PluginOnCluster;
import dev.fleetstream.decide.placement.selection.SelectionResult.Undecided;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.PlacementReason;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Stream;

/**
 * Finds the render of each of a revision's charts for one cluster: a shared one, or the cluster's
 * own.
 */
public final class ReleaseRenders {
  /**
   * A revision for a cluster.
   *
   * @param preview it will only be compared with the cluster, and not written
   */
  public record Lookup(PluginOnCluster pair, int revision, boolean preview) {}

  private final Step step;
  private final ChartRenderStore renders;

  public ReleaseRenders(Step step, ChartRenderStore renders) {
    this.step = step;
    this.renders = renders;
  }

  /** Empty until each chart has been rendered, and the binding's obstacle then says why. */
  public Optional<List<RenderedRelease>> findAll(
      Lookup lookup, List<Chart> charts, Function<Chart, ChartInputs> inputs) {
    Binding binding = lookup.pair().binding();
    List<RenderedRelease> ready = new ArrayList<>();
    SortedSet<String> awaited = new TreeSet<>();
    for (Chart chart : charts) {
      try {
        find(lookup, inputs.apply(chart), awaited).ifPresent(ready::add);
      } catch (FleetstreamException e) {
        binding.obstruct(
            InstallationState.Failed,
            PlacementReason.ChartValuesFailed.with(
                chart.getVersion().getName(),
                chart.getVersion().getVersion(),
                String.valueOf(e.getMessage())));
      }
    }
    List<String> ids = ready.stream().map(RenderedRelease::renderId).sorted().toList();
    if (ready.size() < charts.size()) {
      awaited.addAll(ids);
      renders.use(binding, binding.entry().getRenders(), awaited);
      return Optional.empty();
    }
    // A paused cluster may return to what it runs, so those renders are kept too.
    Stream<String> running =
        lookup.preview()
            ? binding.entry().getReleases().values().stream().map(SentRelease::getRender)
            : Stream.of();
    renders.use(binding, Stream.concat(ids.stream(), running).distinct().toList(), awaited);
    return Optional.of(ready);
  }

  private Optional<RenderedRelease> find(Lookup lookup, ChartInputs inputs, Set<String> awaited) {
    Binding binding = lookup.pair().binding();
    SentRelease sent = lastSent(binding, inputs.chart().getRelease());
    boolean upgrade = !sent.getStamp().equals(inputs.stamp());
    int count = sent.getCount() + (upgrade ? 1 : 0);
    RenderRequest request = request(lookup, inputs, sent, count);
    // If only the cluster's version or APIs have changed, its last render serves until the new one
    // has come.
    Optional<ChartRender> running =
        upgrade ? Optional.empty() : renders.finished(binding.plugin(), sent.getRender());
    if (request.getTarget() != null
        && !inputs.facts().getReachable()
        && renders.finished(binding.plugin(), request.getId()).isEmpty()) {
      Undecided unreachable = Undecided.withoutContact(inputs.facts());
      binding.obstruct(unreachable.state(), unreachable.why());
      return running.map(render -> release(inputs, count, render));
    }
    ChartRender render = renders.request(request, lookup.revision());
    if (render.getContent() != null) {
      return Optional.of(release(inputs, count, render));
    }
    awaited.add(request.getId());
    if (render.getError() != null) {
      binding.obstruct(
          InstallationState.Failed, PlacementReason.ChartRenderFailed.with(render.getError()));
    } else if (running.isEmpty()) {
      ChartVersion chart = inputs.chart().getVersion();
      binding.obstruct(
          InstallationState.Waiting,
          PlacementReason.ChartRenderAwaited.with(chart.getName(), chart.getVersion()));
    }
    return running.map(last -> release(inputs, count, last));
  }

  private SentRelease lastSent(Binding binding, String release) {
    SentRelease sent = binding.entry().getReleases().get(release);
    if (sent != null) {
      return sent;
    }
    // A store of 0.1.0 has only the ids of the renders that it sent.
    return binding.entry().getRenders().stream()
        .flatMap(id -> renders.finished(binding.plugin(), id).stream())
        .map(ChartRender::getRequest)
        .filter(
            request ->
                binding.running() > 0
                    && !request.getExactApis()
                    && request.getRelease().equals(release))
        .findFirst()
        .map(
            request ->
                new SentRelease(ChartInputs.stamp(request), 1, binding.running(), request.getId()))
        .orElseGet(() -> new SentRelease("", 0, 0, ""));
  }

  private RenderRequest request(Lookup lookup, ChartInputs inputs, SentRelease sent, int count) {
    PluginOnCluster pair = lookup.pair();
    String plugin = pair.pluginName();
    RenderRequest offline = inputs.offline(plugin);
    if (sent.getRender().equals(offline.getId())) {
      return offline;
    }
    if (!inputs.isPerCluster()) {
      return inputs.shared(plugin);
    }
    if (pair.binding().entry().getFirstRender() == 0 && !lookup.preview()) {
      pair.binding().firstOwnRenderRequested(step.now());
    }
    boolean revised = sent.getCount() > 0 && sent.getRevision() != lookup.revision();
    RenderTarget.Builder target =
        RenderTarget.newBuilder()
            .setCluster(pair.clusterName())
            .setConnection(requireNonNull(pair.cluster().membership().getConnection()))
            .setAccount(pair.account())
            .setPluginUid(pair.plugin().object().getUid())
            .setSent(sent.getCount())
            .setSentStamp(sent.getStamp())
            .setStamp(inputs.stamp())
            .setSharedRenders(List.of(sent.getCount() == 0 ? offline.getId() : sent.getRender()))
            .setRevised(revised)
            .setRollback(revised && pair.plugin().progress().getPhase() == Phase.RolledBack);
    List<Object> identity =
        List.of(pair.clusterName(), pair.binding().entry().getFirstRender(), count);
    RenderRequest real = inputs.own(plugin, target.build(), identity);
    return !lookup.preview() || renders.finished(plugin, real.getId()).isPresent()
        ? real
        : inputs.own(plugin, target.setPreview(true).build(), List.of(identity, "preview"));
  }

  private static RenderedRelease release(ChartInputs inputs, int count, ChartRender render) {
    ChartVersion chart = inputs.chart().getVersion();
    return new RenderedRelease(
        new HelmRelease(
            inputs.chart().getRelease(),
            inputs.namespace(),
            inputs.stamp(),
            render.getRevision() > 0 ? render.getRevision() : count,
            chart.getName(),
            chart.getVersion(),
            Json.write(inputs.values()),
            inputs.secrets()),
        count,
        render);
  }
}
