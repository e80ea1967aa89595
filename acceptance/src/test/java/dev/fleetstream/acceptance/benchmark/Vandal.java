package dev.fleetstream.acceptance.benchmark;

import static java.util.Objects.requireNonNull;
import static java.util.concurrent.CompletableFuture.completedFuture;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.api.WatchEvent;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.Watch;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.function.IntPredicate;

/** Edits objects behind their owner's back, each only once so that nobody takes it for a fight. */
final class Vandal implements AutoCloseable {
  private static final String EDITED = "edited";

  private final Arena arena;
  private final Load load;
  private final List<String> members;
  private final List<Watch> watches = new ArrayList<>();
  private final BlockingQueue<Long> sightings = new LinkedBlockingQueue<>();
  private int edits;

  Vandal(Arena arena, Load load, List<String> members) {
    this.arena = arena;
    this.load = load;
    this.members = members;
    for (String member : members) {
      ApiClient client = arena.client(member);
      Query all = Query.all(load.collection());
      watches.add(
          client.watch(
              all,
              Futures.await(client.page(all, null)).resourceVersion(),
              Duration.ofHours(1),
              event ->
                  completedFuture(
                      event.type() == WatchEvent.Type.MODIFIED
                          && sightings.add(System.nanoTime()))));
    }
  }

  /** Milliseconds from when a watch shows an edit until it shows the object restored. */
  double strike() throws InterruptedException {
    ApiClient member = arena.client(members.get(edits % members.size()));
    ApiPath object =
        load.collection().named("o" + (edits++ / members.size()) % load.onEachMember());
    assertThat(sightings).isEmpty();
    Futures.await(
        member.patch(
            object,
            Json.array()
                .add(
                    Json.object()
                        .put("op", "replace")
                        .put("path", "/data/version")
                        .put("value", EDITED))));
    long edited = sighting();
    long restored = sighting();
    assertThat(Json.text(Futures.await(member.get(object)), "/data/version")).isNotEqualTo(EDITED);
    return (restored - edited) / 1e6;
  }

  /** One after another, with pauses that keep in step with no timer. */
  List<Double> strikeWhile(IntPredicate goOn) throws InterruptedException {
    Random pauses = new Random(edits);
    List<Double> times = new ArrayList<>();
    while (goOn.test(times.size())) {
      Thread.sleep(20 + pauses.nextInt(60));
      times.add(strike());
    }
    return times;
  }

  private long sighting() throws InterruptedException {
    return requireNonNull(sightings.poll(2, TimeUnit.MINUTES), "the object was not restored");
  }

  @Override
  public void close() {
    watches.forEach(Watch::cancel);
  }
}
