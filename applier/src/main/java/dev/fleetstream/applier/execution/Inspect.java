package dev.fleetstream.applier.execution;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.json.ObjectDiff;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** Reads an object, and what applying the manifest would change in it. It never writes. */
record Inspect(@Nullable ObjectNode manifest, Target target) {
  CompletableFuture<Ending> run() {
    return target.read().thenCompose(live -> compare(live.orElse(null)));
  }

  private CompletableFuture<Ending> compare(@Nullable JsonNode live) {
    Ending seen = Ending.of(Result.Unchanged, live);
    if (live == null || manifest == null) {
      return completedFuture(seen);
    }
    return target
        .dryRun(manifest, live)
        .thenApply(
            wanted ->
                seen.withDiff(wanted.map(after -> ObjectDiff.between(live, after)).orElse(null)));
  }
}
