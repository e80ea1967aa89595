package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ChartVersion;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.Rendered;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.Credentials;
import dev.fleetstream.sources.Fetcher;
import dev.fleetstream.sources.Release;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import tools.jackson.databind.node.ObjectNode;

/** Makes of a render request the records that answer it: its chunks, and last the result. */
record Charts(Fetcher fetcher, Sealing sealing) {
  /** On the hub. What was sealed with a key that has since been replaced is of no use. */
  String key(String id) {
    return id + "/" + sealing.fingerprint();
  }

  /** Runs Helm, and blocks. */
  List<HubEvent> render(RenderRequest request, Credentials credentials) {
    ChartVersion chart = request.getChart();
    List<ObjectNode> objects =
        fetcher.render(
            new Release(
                chart.getRepository(),
                chart.getName(),
                chart.getVersion(),
                chart.getDigest(),
                request.getRelease(),
                request.getNamespace(),
                Json.parseObject(request.getValues()),
                sealing.openValues(request.getSecretValues()),
                request.getKubeVersion(),
                request.getApis()),
            credentials);
    Content.Read content =
        Content.Read.NOTHING.plus(
            new Chunker(sealing, false)
                .cut("the chart " + chart.getName() + " " + chart.getVersion(), objects));
    content.parts().forEach(part -> part.setRelease(request.getRelease()));
    List<HubEvent> records =
        new ArrayList<>(
            content.pieces().stream().map(piece -> piece.event(request.getPlugin())).toList());
    records.add(
        HubEvent.newBuilder()
            .setRendered(
                new Rendered(
                    request.getPlugin(),
                    request.getId(),
                    content.parts(),
                    null,
                    0,
                    null,
                    List.of()))
            .build());
    return records;
  }

  /** Whatever goes wrong becomes the result. */
  static List<HubEvent> attempt(RenderRequest request, Supplier<List<HubEvent>> work) {
    List<HubEvent> records = new ArrayList<>();
    Content result =
        Content.attempt(
            () -> {
              records.addAll(work.get());
              return Content.Read.NOTHING;
            });
    return result instanceof Content.Unreadable failure
        ? List.of(
            HubEvent.newBuilder()
                .setRendered(
                    new Rendered(
                        request.getPlugin(),
                        request.getId(),
                        null,
                        failure.message(),
                        0,
                        null,
                        List.of()))
                .build())
        : records;
  }
}
