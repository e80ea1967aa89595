package dev.fleetstream.access.client;

import dev.fleetstream.access.api.Discovery;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.http.Request;
import dev.fleetstream.access.http.Response;
import dev.fleetstream.access.http.Transport;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import tools.jackson.databind.node.ObjectNode;

/** One server's last answers to aggregated discovery, which it need not send again. */
final class DiscoveryCache {
  private static final String ACCEPT =
      "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," + Request.JSON;

  private record Entry(String etag, Discovery discovery) {}

  private final Map<String, Entry> entries = new ConcurrentHashMap<>();

  CompletableFuture<Discovery> fetch(RequestSender sender) {
    return fetch(sender, "/api")
        .thenCombine(
            fetch(sender, "/apis"), (core, groups) -> Discovery.sum(List.of(core, groups)));
  }

  private CompletableFuture<Discovery> fetch(RequestSender sender, String path) {
    Entry known = entries.get(path);
    Request request = Request.get(path, ACCEPT).with("accept-encoding", "gzip");
    return sender
        .fetch(known == null ? request : request.with("if-none-match", known.etag()))
        .thenApply(
            answer ->
                known != null && answer.response().code() == 304
                    ? known.discovery()
                    : keep(path, answer));
  }

  private Discovery keep(String path, Transport.Answer answer) {
    ObjectNode list = Response.parseObject(answer.body());
    if (!Json.text(list, "/kind").equals("APIGroupDiscoveryList")) {
      throw new NoAnswerException(
          "the server has no aggregated discovery at %s; it must be Kubernetes 1.30 or later, and a proxy must pass on the Accept header"
              .formatted(path));
    }
    Discovery discovery = Discovery.parse(list);
    String etag = answer.response().header("etag");
    if (etag.isEmpty()) {
      entries.remove(path);
    } else {
      entries.put(path, new Entry(etag, discovery));
    }
    return discovery;
  }
}
