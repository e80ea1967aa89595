package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Result;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads an object, and what applying the manifest would change in it. It never writes. */
record Inspect(Command command, @Nullable ObjectNode manifest, Target target) {
  CompletableFuture<Ending> run() {
    return target.read().thenCompose(live -> compare(live.orElse(null)));
  }

  private CompletableFuture<Ending> compare(@Nullable JsonNode live) {
    Ending seen = Ending.of(Result.Unchanged, live);
    if (live == null || manifest == null) {
      return completedFuture(seen);
    }
    Takeover takeover =
        new Takeover(command.getPredecessors(), new SparedFields(command, manifest), target);
    return Forecast.of(manifest, live, target, takeover)
        .thenApply(forecast -> seen.withDiff(forecast.changes()));
  }
}
