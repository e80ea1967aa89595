package dev.fleetstream.console;

import dev.fleetstream.history.History;
import dev.fleetstream.history.Scope;
import dev.fleetstream.history.explain.Question;
import dev.fleetstream.history.lookup.NotRecorded;
import dev.fleetstream.history.lookup.ObjectName;
import dev.fleetstream.history.timeline.TimelineQuery;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Handler;
import io.javalin.http.NotFoundResponse;
import io.javalin.http.ServiceUnavailableResponse;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * The routes that tell what happened and why. They refuse to answer while the index is being built.
 */
public record HistoryApi(History history) implements Routes {
  private static final int PAGE = 100;
  private static final int LARGEST_PAGE = 1_000;

  @Override
  public Map<String, Handler> byName() {
    return Map.of(
        "history", Routes.json(this::timeline),
        "history/object", Routes.json(this::snapshot),
        "explain", Routes.json(this::explain));
  }

  private JsonNode timeline(Map<String, List<String>> query) {
    Parameters parameters =
        new Parameters(
            query,
            List.of(
                "cluster",
                "object",
                "namespace",
                "since",
                "until",
                "all",
                "reverse",
                "after",
                "limit"));
    TimelineQuery timeline =
        new TimelineQuery(
            parameters.scope().cluster(),
            parameters.object(),
            parameters.time("since"),
            parameters.time("until"),
            parameters.flag("all"),
            parameters.flag("reverse"),
            parameters.bookmark("after"),
            parameters.count("limit", PAGE, LARGEST_PAGE));
    return answer(() -> HistoryAnswers.timeline(history.timeline(timeline), timeline.after()));
  }

  private JsonNode snapshot(Map<String, List<String>> query) {
    Parameters parameters = new Parameters(query, List.of("cluster", "object", "namespace", "at"));
    ObjectName object = parameters.object();
    Instant at = parameters.time("at");
    if (object == null) {
      throw new BadRequestResponse("object is required");
    }
    return answer(
        () -> HistoryAnswers.snapshot(history.snapshot(parameters.scope().cluster(), object, at)));
  }

  private JsonNode explain(Map<String, List<String>> query) {
    Parameters parameters =
        new Parameters(
            query, List.of("cluster", "plugin", "object", "namespace", "at", "skip", "limit"));
    Scope scope = parameters.scope();
    ObjectName object = parameters.object();
    if (scope.cluster() == null || (scope.plugin() == null) == (object == null)) {
      throw new BadRequestResponse("cluster is required, with either plugin or object");
    }
    Question question =
        new Question(
            scope.cluster(),
            scope.plugin(),
            object,
            parameters.time("at"),
            parameters.offset("skip"),
            parameters.count("limit", PAGE, LARGEST_PAGE));
    return answer(() -> HistoryAnswers.explanation(history.explain(question), question.skip()));
  }

  private JsonNode answer(Supplier<JsonNode> question) {
    Optional<String> behind = history.notReady();
    if (behind.isPresent()) {
      throw new ServiceUnavailableResponse(behind.get());
    }
    try {
      return question.get();
    } catch (NotRecorded e) {
      throw new NotFoundResponse(String.valueOf(e.getMessage()));
    }
  }
}
