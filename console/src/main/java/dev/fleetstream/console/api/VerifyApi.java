package dev.fleetstream.console.api;

import dev.fleetstream.history.chain.AuditTopic;
import dev.fleetstream.history.chain.Breach;
import dev.fleetstream.history.chain.ChainHead;
import dev.fleetstream.history.chain.VerificationResult;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.json.Json;
import io.javalin.http.BadRequestResponse;
import io.javalin.http.Handler;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The route that verifies the audit chains. A broken chain is reported with status 200. */
public final class VerifyApi implements Routes {
  private final AuditTopic topic;

  public VerifyApi(KafkaSettings kafka) {
    this.topic = new AuditTopic(kafka);
  }

  @Override
  public Map<String, Handler> byName() {
    return Map.of("audit/verify", Routes.json(this::verify));
  }

  /** One at a time, because each reads the whole topic. */
  private synchronized JsonNode verify(Map<String, List<String>> query) {
    String cluster = new QueryParameters(query, List.of("cluster", "heads")).scope().cluster();
    VerificationResult result =
        topic.verify(cluster, heads(query.getOrDefault("heads", List.of())));
    return Json.object()
        .put("intact", result.breachCount() == 0)
        .set("chains", Json.array().addAll(result.chains().stream().map(VerifyApi::chain).toList()))
        .put("truncated", result.truncated())
        .put("breachCount", result.breachCount())
        .set(
            "breaches",
            Json.array().addAll(result.breaches().stream().map(VerifyApi::breach).toList()))
        .set(
            "expiredHeads", Json.tree(result.expired().stream().map(ChainHead::toString).toList()));
  }

  private static List<ChainHead> heads(List<String> given) {
    BadRequestResponse refusal =
        new BadRequestResponse(
            "heads must be the \"head\" fields of an earlier answer, at most one for a cluster, with commas between");
    List<ChainHead> heads =
        given.stream()
            .flatMap(list -> Arrays.stream(list.split(",", -1)))
            .map(text -> ChainHead.parse(text).orElseThrow(() -> refusal))
            .toList();
    if (heads.stream().map(ChainHead::cluster).distinct().count() < heads.size()) {
      throw refusal;
    }
    return heads;
  }

  private static ObjectNode chain(VerificationResult.Span span) {
    return Json.object()
        .put("cluster", span.head().cluster())
        .put("records", span.records())
        .put("first", span.first())
        .put("last", span.head().sequence())
        .put("head", span.head().toString());
  }

  private static ObjectNode breach(Breach breach) {
    return Json.object()
        .put("kind", breach.kind().name())
        .put("cluster", breach.cluster())
        .put("partition", breach.partition())
        .put("offset", breach.offset())
        .put("message", breach.message());
  }
}
