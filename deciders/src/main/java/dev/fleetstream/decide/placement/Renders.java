package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import com.google.common.collect.Iterables;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.RenderTarget;
import dev.fleetstream.avro.Rendered;
import dev.fleetstream.avro.state.ChartRender;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Asks for one render of a chart for each distinct set of inputs, and keeps the results. */
record Renders(Fleet fleet, String plugin) {
  /** The render, which is asked for if it is new. */
  ChartRender of(RenderRequest request, int revision) {
    String id = request.getId();
    ChartRender render = renders().get(id);
    // A mended repository, credential or account has to reach a request that fails.
    if (render == null
        || (render.getContent() == null && !access(render.getRequest()).equals(access(request)))) {
      render = ChartRender.newBuilder().setRequest(request).build();
      renders().put(id, render);
      publish(id, request);
    }
    // A cluster's own earlier renders are in the release's history on the hub.
    if (request.getTarget() == null && !render.getRevisions().contains(revision)) {
      render.setRevisions(
          Stream.concat(
                  render.getRevisions().stream()
                      .skip(Math.max(0, render.getRevisions().size() - 20)),
                  Stream.of(revision))
              .toList());
    }
    return render;
  }

  /** Empty unless it is done. */
  Optional<ChartRender> done(String id) {
    return Optional.ofNullable(renders().get(id)).filter(render -> render.getContent() != null);
  }

  /**
   * Sets the renders that a cluster has and waits for, and drops those of its own that it does not
   * any more.
   */
  void use(Pairing pairing, Collection<String> sent, Collection<String> awaited) {
    for (String id : Iterables.concat(pairing.getRenders(), pairing.getAwaitedRenders())) {
      ChartRender render = renders().get(id);
      if (render != null
          && render.getRequest().getTarget() != null
          && !sent.contains(id)
          && !awaited.contains(id)) {
        drop(id);
      }
    }
    pairing.setRenders(List.copyOf(sent));
    pairing.setAwaitedRenders(List.copyOf(awaited));
  }

  /** Its own renders are of what the chart found on the old one, and the release starts anew. */
  void clusterReplaced(Pairing pairing) {
    if (pairing.getFirstRender() != 0) {
      forget(pairing);
      pairing.setRunning(0);
    }
  }

  /** The plugin has left the cluster. */
  void forget(Pairing pairing) {
    use(pairing, List.of(), List.of());
    pairing.setReleases(Map.of());
    pairing.setFirstRender(0);
  }

  /** Returns whether it is news. A render that has been taken is never replaced. */
  boolean receive(Rendered result, Shipments shipments) {
    ChartRender render = renders().get(result.getId());
    if (render == null || render.getContent() != null) {
      return false;
    }
    List<ContentPart> content = result.getContent();
    if (content != null && !shipments.holdsAll(plugin, content)) {
      publish(result.getId(), render.getRequest());
      return false;
    }
    render.setContent(content);
    render.setError(result.getError());
    render.setRevision(result.getRevision());
    if (content != null) {
      render.getRequest().setAnswered(true);
      publish(result.getId(), render.getRequest());
    }
    fleet.step.note(
        content == null ? Finding.Refused : Finding.Observed,
        requireNonNullElse(result.getError(), "the render " + result.getId()),
        result.getCluster(),
        plugin,
        null);
    return true;
  }

  Stream<ContentPart> content(Predicate<String> ids) {
    return renders().ids().stream()
        .filter(ids)
        .flatMap(id -> Stream.ofNullable(renders().require(id).getContent()))
        .flatMap(List::stream);
  }

  void dropUnless(Predicate<ChartRender> kept) {
    for (String id : renders().ids()) {
      if (!kept.test(renders().require(id))) {
        drop(id);
      }
    }
  }

  private void drop(String id) {
    renders().remove(id);
    publish(id, null);
  }

  private static List<Object> access(RenderRequest request) {
    Optional<RenderTarget> target = Optional.ofNullable(request.getTarget());
    return List.of(
        request.getChart(),
        target.map(RenderTarget::getConnection),
        target.map(RenderTarget::getAccount));
  }

  private void publish(String id, @Nullable RenderRequest request) {
    fleet.step.emit(
        Topic.RENDERS,
        plugin + "/" + id,
        request == null ? null : RenderRequest.newBuilder(request).build());
  }

  private Table<ChartRender> renders() {
    return fleet.step.table("render", ChartRender.class).under(plugin);
  }
}
