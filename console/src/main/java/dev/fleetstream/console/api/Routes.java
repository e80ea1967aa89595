package dev.fleetstream.console.api;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.ServiceUnavailableResponse;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;

/** A part of the read API. */
public interface Routes {
  /** The handlers, by their path after /api/v1/. */
  Map<String, Handler> byName();

  /** Answers 503 if a view is behind its topic, since a partial answer would look complete. */
  static void refuseIf(Optional<String> behind) {
    if (behind.isPresent()) {
      throw new ServiceUnavailableResponse(behind.get());
    }
  }

  /** Answers a request's query parameters with JSON. */
  static Handler json(Function<Map<String, List<String>>, JsonNode> answer) {
    return context -> reply(context, answer.apply(context.queryParamMap()));
  }

  static void reply(Context context, JsonNode body) {
    context.contentType("application/json").result(body.toString().getBytes(UTF_8));
  }
}
