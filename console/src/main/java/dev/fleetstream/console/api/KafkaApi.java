package dev.fleetstream.console.api;

import dev.fleetstream.kafka.checks.KafkaChecks;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import io.javalin.http.Handler;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The route with which doctor checks the Kafka that this process uses. */
public record KafkaApi(KafkaSettings kafka) implements Routes {
  @Override
  public Map<String, Handler> byName() {
    return Map.of("kafka/checks", Routes.json(this::checks));
  }

  private JsonNode checks(Map<String, List<String>> query) {
    QueryParameters.requireNone(query);
    return Json.object().set("checks", Json.tree(KafkaChecks.run(kafka)));
  }
}
