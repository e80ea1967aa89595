package dev.fleetstream.console.api;

import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.replay.archive.LogRange;
import dev.fleetstream.history.replay.export.Export;
import dev.fleetstream.kafka.client.KafkaSettings;
import dev.fleetstream.schemas.FleetstreamException;
import io.javalin.http.ConflictResponse;
import io.javalin.http.Context;
import io.javalin.http.Handler;
import io.javalin.http.NotFoundResponse;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/**
 * Streams history as an archive. Replays and plans are decided where they are asked for.
 *
 * @param unknown gives an error message for a scope that names an unknown cluster
 */
public record ExportApi(KafkaSettings kafka, Function<Scope, Optional<String>> unknown)
    implements Routes {
  @Override
  public Map<String, Handler> byName() {
    return Map.of("export", this::export);
  }

  private void export(Context context) {
    QueryParameters parameters =
        new QueryParameters(context.queryParamMap(), List.of("cluster", "since", "until"));
    unknown
        .apply(parameters.scope())
        .ifPresent(
            why -> {
              throw new NotFoundResponse(why);
            });
    Export export;
    try {
      export =
          Export.prepare(
              kafka,
              new LogRange(
                  parameters.scope().cluster(),
                  parameters.time("since"),
                  parameters.time("until")));
    } catch (FleetstreamException e) {
      throw new ConflictResponse(String.valueOf(e.getMessage()));
    }
    try (export) {
      export.writeTo(context.contentType("application/avro").res().getOutputStream());
    } catch (IOException readerHasGone) {
      // A replay closes the connection at its first divergence.
    }
  }
}
