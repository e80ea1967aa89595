package dev.fleetstream.console.api;

import dev.fleetstream.history.History;
import dev.fleetstream.history.explain.ExplainQuery;
import dev.fleetstream.history.query.ObjectName;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.timeline.TimelineQuery;
import dev.fleetstream.kube.manifest.ManifestWriter;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Handler;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The routes for timelines and explanations. They answer 503 while the index is being built. */
public record HistoryApi(History history) implements Routes {
  private static final int PAGE = 100;
  private static final int LARGEST_PAGE = 1_000;

  @Override
  public Map<String, Handler> byName() {
    return Map.of(
        "history",
        Routes.json(this::timeline),
        "history/object",
        Routes.json(this::snapshot),
        "objects",
        Routes.json(this::objects),
        "explain",
        Routes.json(this::explain));
  }

  private JsonNode timeline(Map<String, List<String>> query) {
    QueryParameters parameters =
        new QueryParameters(
            query,
            List.of(
                "cluster",
                "plugin",
                "object",
                "namespace",
                "since",
                "until",
                "all",
                "decisions",
                "reverse",
                "after",
                "limit"));
    if (parameters.scope().plugin() != null && parameters.object() != null) {
      throw new BadRequestResponse("plugin does not go with an object");
    }
    TimelineQuery timeline =
        new TimelineQuery(
            parameters.scope(),
            parameters.object(),
            parameters.time("since"),
            parameters.time("until"),
            parameters.flag("all"),
            parameters.flag("decisions"),
            parameters.flag("reverse"),
            parameters.timelineCursor("after"),
            parameters.count("limit", PAGE, LARGEST_PAGE));
    return answer(
        () ->
            HistoryJson.timeline(history.timeline(timeline), timeline.after())
                .put("keptFrom", history.keptFrom(timeline).map(ResponseJson::time).orElse(null)));
  }

  private JsonNode snapshot(Map<String, List<String>> query) {
    QueryParameters parameters =
        new QueryParameters(query, List.of("cluster", "object", "namespace", "at", "yaml"));
    ObjectName object = parameters.object();
    Instant at = parameters.time("at");
    if (object == null) {
      throw new BadRequestResponse("object is required");
    }
    ObjectNode answer =
        answer(
            () -> HistoryJson.snapshot(history.snapshot(parameters.scope().cluster(), object, at)));
    if (parameters.flag("yaml") && answer.get("content") instanceof ObjectNode content) {
      ObjectNode shown = content.deepCopy();
      shown.withObjectProperty("metadata").remove("managedFields");
      answer.put("yaml", ManifestWriter.write(shown));
    }
    return answer;
  }

  private JsonNode objects(Map<String, List<String>> query) {
    QueryParameters parameters =
        new QueryParameters(query, List.of("cluster", "plugin", "name", "skip", "limit"));
    int limit = parameters.count("limit", PAGE, LARGEST_PAGE);
    return answer(
        () ->
            HistoryJson.objects(
                history.objects(
                    parameters.required("cluster"),
                    parameters.scope().plugin(),
                    parameters.text("name").orElse(""),
                    parameters.offset("skip"),
                    limit + 1),
                limit));
  }

  private JsonNode explain(Map<String, List<String>> query) {
    QueryParameters parameters =
        new QueryParameters(
            query, List.of("cluster", "plugin", "object", "namespace", "at", "skip", "limit"));
    Scope scope = parameters.scope();
    ObjectName object = parameters.object();
    if (scope.cluster() == null || (scope.plugin() == null) == (object == null)) {
      throw new BadRequestResponse("cluster is required, with either plugin or object");
    }
    ExplainQuery explain =
        new ExplainQuery(
            scope.cluster(),
            scope.plugin(),
            object,
            parameters.time("at"),
            parameters.offset("skip"),
            parameters.count("limit", PAGE, LARGEST_PAGE));
    return answer(() -> HistoryJson.explanation(history.explain(explain), explain.skip()));
  }

  private ObjectNode answer(Supplier<ObjectNode> question) {
    Routes.refuseIf(history.notReady());
    return question.get();
  }
}
