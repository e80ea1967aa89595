package dev.fleetstream.access;

import dev.fleetstream.schemas.json.Json;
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

  CompletableFuture<Discovery> fetch(ApiClient client, String path) {
    Entry known = entries.get(path);
    Request request = Request.get(path, ACCEPT).with("accept-encoding", "gzip");
    return client
        .fetch(known == null ? request : request.with("if-none-match", known.etag()))
        .thenApply(
            answer ->
                known != null && answer.response().code() == 304
                    ? known.discovery()
                    : keep(path, answer));
  }

  private Discovery keep(String path, Transport.Answer answer) {
    ObjectNode list = ApiClient.parse(answer.body());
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
