package dev.fleetstream.console;

import io.javalin.http.Handler;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** A part of the read API. */
public interface Routes {
  /** By what follows /api/v1/. */
  Map<String, Handler> byName();

  /** Answers a request's query parameters with JSON. */
  static Handler json(Function<Map<String, List<String>>, JsonNode> answer) {
    return context -> Console.json(context, answer.apply(context.queryParamMap()));
  }
}
