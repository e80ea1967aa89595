package dev.fleetstream.acceptance.benchmark;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/** The physical limit: the applier's client and concurrency, and nothing else. */
record RawApply(Arena arena) implements Contender {
  private static final int AT_ONCE = 32;

  @Override
  public Runnable prepare(Load load, int version) {
    List<ObjectNode> objects = load.objects(version);
    return () ->
        load.members().stream()
            .flatMap(
                member -> {
                  Queue<ObjectNode> left = new ConcurrentLinkedQueue<>(objects);
                  return Stream.generate(() -> drain(arena.client(member), load, left))
                      .limit(AT_ONCE);
                })
            .toList()
            .forEach(CompletableFuture::join);
  }

  private static CompletableFuture<Boolean> drain(
      ApiClient member, Load load, Queue<ObjectNode> left) {
    ObjectNode object = left.poll();
    return object == null
        ? completedFuture(true)
        : member
            .apply(
                load.collection().named(Json.text(object, "/metadata/name")),
                object,
                ApiClient.Option.FORCE)
            .thenCompose(live -> drain(member, load, left));
  }
}
