package dev.fleetstream.reconciler.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Chart;
import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.Rendered;
import dev.fleetstream.avro.state.ChartRender;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Table;
import dev.fleetstream.reconciler.render.Templates;
import dev.fleetstream.reconciler.render.Variables;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kafka.Topic;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Asks for one render of a chart for each distinct set of inputs, and keeps the results. */
record Renders(Fleet fleet, String plugin) {
  /**
   * The render for a cluster, which is asked for if it is new.
   *
   * @throws FleetstreamException if the values cannot be worked out
   */
  ChartRender of(
      Chart chart,
      int revision,
      String namespace,
      Templates templates,
      Variables variables,
      ClusterReport facts) {
    JsonNode values =
        templates.fill(Json.object().set("values", Json.parse(chart.getValues()))).get("values");
    Map<String, String> secrets = new TreeMap<>(chart.getValuesFrom());
    secrets.replaceAll((path, call) -> variables.secret(call));
    String version = chart.getReadsVersion() ? facts.getVersion() : null;
    List<String> apis =
        facts.getApis().stream().filter(api -> maySee(chart, api)).sorted().toList();
    // The hub keeps renders under this id, so it must not depend on a release's schemas.
    String id =
        Sha256.of(
                Json.array()
                    .add(chart.getVersion().getDigest())
                    .add(chart.getRelease())
                    .add(namespace)
                    .add(values)
                    .add(Json.tree(secrets))
                    .add(requireNonNullElse(version, ""))
                    .add(Json.tree(apis)))
            .substring(0, 24);
    RenderRequest request =
        new RenderRequest(
            plugin,
            id,
            chart.getVersion(),
            chart.getRelease(),
            namespace,
            Json.write(values),
            secrets,
            version,
            apis,
            false,
            null,
            false);
    ChartRender render = renders().get(id);
    // A mended repository or credential has to reach a request that fails.
    if (render == null
        || (render.getContent() == null
            && !render.getRequest().getChart().equals(chart.getVersion()))) {
      render = ChartRender.newBuilder().setRequest(request).build();
      renders().put(id, render);
      publish(id, request);
    }
    if (!render.getRevisions().contains(revision)) {
      render.setRevisions(
          Stream.concat(
                  render.getRevisions().stream()
                      .skip(Math.max(0, render.getRevisions().size() - 20)),
                  Stream.of(revision))
              .toList());
    }
    return render;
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
    if (content != null) {
      render.getRequest().setAnswered(true);
      publish(result.getId(), render.getRequest());
    }
    fleet.step.note(
        content == null ? Finding.Refused : Finding.Observed,
        requireNonNullElse(result.getError(), "the render " + result.getId()),
        null,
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
        renders().remove(id);
        publish(id, null);
      }
    }
  }

  private static boolean maySee(Chart chart, String api) {
    String first = api.split("/", -1)[0];
    return chart.getApis().contains(api)
        || chart.getApiGroups().contains(first.equals("v1") ? "" : first);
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
