package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Chart;
import dev.fleetstream.avro.ChartVersion;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.RenderTarget;
import dev.fleetstream.avro.state.ChartRender;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.SentRelease;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Finds the render of each of a revision's charts for one cluster: a shared one, or its own.
 *
 * @param preview they are only to be looked at
 */
record ReleaseRenders(
    Fleet fleet, PluginEntry plugin, Messages.Pair pair, int revision, boolean preview) {
  /** A release that can be sent. */
  record Ready(HelmRelease release, int count, ChartRender render) {}

  /** Empty until each has been rendered, and the pairing then says why. */
  Optional<List<Ready>> of(List<Chart> charts, Function<Chart, ChartInputs> inputs) {
    Pairing pairing = pair.pairing();
    List<Ready> ready = new ArrayList<>();
    SortedSet<String> awaited = new TreeSet<>();
    for (Chart chart : charts) {
      try {
        find(inputs.apply(chart), awaited).ifPresent(ready::add);
      } catch (FleetstreamException e) {
        Placer.obstruct(pairing, InstallationState.Failed, describe(chart) + ": " + e.getMessage());
      }
    }
    List<String> ids =
        ready.stream().map(each -> each.render().getRequest().getId()).sorted().toList();
    boolean complete = ready.size() == charts.size();
    if (!complete) {
      awaited.addAll(ids);
    }
    // A paused cluster may come back to what it runs.
    Stream<String> running =
        preview ? pairing.getReleases().values().stream().map(SentRelease::getRender) : Stream.of();
    renders()
        .use(
            pairing,
            complete
                ? Stream.concat(ids.stream(), running).distinct().toList()
                : pairing.getRenders(),
            awaited);
    return complete ? Optional.of(ready) : Optional.empty();
  }

  /** The cluster has been sent these, with leave to write them. */
  static void sent(Pairing pairing, int revision, List<Ready> releases) {
    pairing.setReleases(
        releases.stream()
            .collect(
                Collectors.toMap(
                    each -> each.release().getName(),
                    each ->
                        new SentRelease(
                            each.release().getStamp(),
                            each.count(),
                            revision,
                            each.render().getRequest().getId()),
                    (one, same) -> one,
                    TreeMap::new)));
  }

  private Optional<Ready> find(ChartInputs inputs, Set<String> awaited) {
    Pairing pairing = pair.pairing();
    SentRelease sent = lastSent(inputs);
    boolean upgrade = !sent.getStamp().equals(inputs.stamp());
    int count = sent.getCount() + (upgrade ? 1 : 0);
    RenderRequest request = request(inputs, sent, count);
    // Until the render for a new version or API has come, the cluster is well with the one that it
    // has.
    Optional<ChartRender> running = upgrade ? Optional.empty() : renders().done(sent.getRender());
    if (request.getTarget() != null
        && !inputs.facts().getReachable()
        && renders().done(request.getId()).isEmpty()) {
      Selection.InDoubt doubt = Selection.unknown(inputs.facts());
      Placer.obstruct(pairing, doubt.state(), doubt.why());
      return running.map(render -> ready(inputs, count, render));
    }
    ChartRender render = renders().of(request, revision);
    if (render.getContent() != null) {
      return Optional.of(ready(inputs, count, render));
    }
    awaited.add(request.getId());
    if (render.getError() != null) {
      Placer.obstruct(pairing, InstallationState.Failed, render.getError());
    } else if (running.isEmpty()) {
      Placer.obstruct(
          pairing, InstallationState.Waiting, "rendering the " + describe(inputs.chart()));
    }
    return running.map(last -> ready(inputs, count, last));
  }

  /** A store of 0.1.0 has only the ids of the renders that it sent. */
  private SentRelease lastSent(ChartInputs inputs) {
    Pairing pairing = pair.pairing();
    String release = inputs.chart().getRelease();
    return Optional.ofNullable(pairing.getReleases().get(release))
        .or(
            () ->
                pairing.getRenders().stream()
                    .flatMap(id -> renders().done(id).stream())
                    .map(ChartRender::getRequest)
                    .filter(
                        request ->
                            pairing.getRunning() > 0
                                && !request.getExactApis()
                                && request.getRelease().equals(release))
                    .findFirst()
                    .map(
                        request ->
                            new SentRelease(
                                ChartInputs.stamp(request),
                                1,
                                pairing.getRunning(),
                                request.getId())))
        .orElseGet(() -> new SentRelease("", 0, 0, ""));
  }

  private RenderRequest request(ChartInputs inputs, SentRelease sent, int count) {
    Pairing pairing = pair.pairing();
    Connection connection = requireNonNull(Clusters.membership(pair.cluster()).getConnection());
    RenderRequest offline = inputs.offline(pair.plugin());
    if (sent.getRender().equals(offline.getId())) {
      return offline;
    }
    if (!inputs.isPerCluster()) {
      return inputs.shared(pair.plugin());
    }
    if (pairing.getFirstRender() == 0 && !preview) {
      pairing.setFirstRender(fleet.step.now());
    }
    boolean revised = sent.getCount() > 0 && sent.getRevision() != revision;
    RenderTarget.Builder target =
        RenderTarget.newBuilder()
            .setCluster(pair.clusterName())
            .setConnection(connection)
            .setAccount(pair.account())
            .setPluginUid(plugin.getObject().getUid())
            .setSent(sent.getCount())
            .setSentStamp(sent.getStamp())
            .setStamp(inputs.stamp())
            .setSharedRenders(List.of(sent.getCount() == 0 ? offline.getId() : sent.getRender()))
            .setRevised(revised)
            .setRollback(revised && plugin.getProgress().getPhase() == Phase.RolledBack);
    List<Object> identity = List.of(pair.clusterName(), pairing.getFirstRender(), count);
    RenderRequest real = inputs.own(pair.plugin(), target.build(), identity);
    return !preview || renders().done(real.getId()).isPresent()
        ? real
        : inputs.own(pair.plugin(), target.setPreview(true).build(), List.of(identity, "preview"));
  }

  private static Ready ready(ChartInputs inputs, int count, ChartRender render) {
    ChartVersion chart = inputs.chart().getVersion();
    return new Ready(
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

  private static String describe(Chart chart) {
    return "chart " + chart.getVersion().getName() + " " + chart.getVersion().getVersion();
  }

  private Renders renders() {
    return new Renders(fleet, pair.plugin());
  }
}
