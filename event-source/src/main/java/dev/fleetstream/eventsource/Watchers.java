package dev.fleetstream.eventsource;

import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.eventsource.hub.HubWatcher;
import dev.fleetstream.eventsource.member.MemberWatcher;
import dev.fleetstream.schemas.wire.Topic;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The watchers that this process runs. Only the thread that reads the plans changes them. */
final class Watchers {
  private static final Logger LOG = LoggerFactory.getLogger(Watchers.class);

  private final Supplier<HubWatcher> newHub;
  private final Function<String, MemberWatcher> newMember;
  private final Map<String, MemberWatcher> members = new ConcurrentHashMap<>();
  private volatile @Nullable HubWatcher hub;
  private volatile CompletableFuture<?> stopping = CompletableFuture.completedFuture(true);

  Watchers(Supplier<HubWatcher> newHub, Function<String, MemberWatcher> newMember) {
    this.newHub = newHub;
    this.newMember = newMember;
  }

  void watchHub() {
    HubWatcher watcher = newHub.get();
    hub = watcher;
    LOG.info("this process watches the hub");
    watcher.start();
  }

  /** The plan is null if it has been deleted from the topic. */
  void follow(String key, @Nullable WatchPlan plan) {
    HubWatcher hubWatcher = hub;
    if (key.equals(Topic.HUB_KEY)) {
      if (hubWatcher != null && plan != null) {
        hubWatcher.observeEpoch(plan.getEpoch());
      }
    } else if (plan == null || plan.getConnection() == null) {
      stop(key);
    } else {
      members.computeIfAbsent(key, newMember).follow(plan);
    }
  }

  void stop(String key) {
    HubWatcher hubWatcher = hub;
    if (key.equals(Topic.HUB_KEY) && hubWatcher != null) {
      hub = null;
      LOG.info("this process no longer watches the hub");
      stopping = CompletableFuture.allOf(stopping, hubWatcher.close());
    }
    MemberWatcher member = members.remove(key);
    if (member != null) {
      stopping = CompletableFuture.allOf(stopping, member.close());
    }
  }

  /** Waits until those that were stopped have ended their watches, or the time is up. */
  void awaitStopped(Duration limit) {
    stopping
        .thenApply(all -> true)
        .completeOnTimeout(false, limit.toMillis(), TimeUnit.MILLISECONDS)
        .join();
  }

  /** An unreachable member is no problem of this process, which only has to report it. */
  Optional<String> problem() {
    return Optional.ofNullable(hub)
        .flatMap(HubWatcher::problem)
        .or(
            () ->
                members.values().stream().flatMap(member -> member.problem().stream()).findFirst());
  }

  void measure(MeterRegistry meters) {
    Gauge.builder("fleetstream.eventsource.members", members, Map::size)
        .description("Members that this process watches")
        .register(meters);
    Gauge.builder(
            "fleetstream.eventsource.members.unreachable",
            members,
            all -> (double) all.values().stream().filter(MemberWatcher::isUnreachable).count())
        .description("Those of them that do not answer")
        .register(meters);
  }
}
