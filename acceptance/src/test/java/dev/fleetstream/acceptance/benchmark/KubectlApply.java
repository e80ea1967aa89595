package dev.fleetstream.acceptance.benchmark;

import dev.fleetstream.acceptance.Product;
import dev.fleetstream.schemas.json.Json;
import java.util.concurrent.CompletableFuture;

/** One kubectl for each member, all at once. */
record KubectlApply(Arena arena) implements Contender {
  @Override
  public Runnable prepare(Load load, int version) {
    String file = Product.file("objects.json", Json.write(Load.list(load.objects(version))));
    return () ->
        load.members().stream()
            .map(
                member ->
                    CompletableFuture.runAsync(
                        () ->
                            arena
                                .clusters
                                .cluster(member)
                                .kubectl("apply", "--server-side", "--force-conflicts", "-f", file),
                        task -> new Thread(task).start()))
            .toList()
            .forEach(CompletableFuture::join);
  }
}
