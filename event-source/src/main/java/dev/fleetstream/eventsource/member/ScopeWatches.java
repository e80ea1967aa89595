package dev.fleetstream.eventsource.member;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Discovery;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.watch.ListWatch;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/** Runs a list and watch for each scope that the plan wants and the cluster serves. */
final class ScopeWatches {
  private record Running(ApiResource api, SerialExecutor executor) {}

  private final MemberEvents events;
  private final Map<WatchScope, Running> running = new HashMap<>();
  private Set<WatchScope> wanted = Set.of();
  private @Nullable MemberSession session;
  private Discovery discovery = new Discovery(List.of(), List.of(), List.of());

  ScopeWatches(MemberEvents events) {
    this.events = events;
  }

  void want(List<WatchScope> scopes) {
    wanted = new LinkedHashSet<>(scopes);
    adjust();
  }

  /** The next {@link #serve} lists everything again. */
  void connect(MemberSession next) {
    session = next;
    next.executor()
        .onClose(
            () -> {
              session = null;
              running.clear();
            });
  }

  void serve(Discovery served) {
    discovery = served;
    adjust();
  }

  private void adjust() {
    MemberSession current = session;
    if (current == null) {
      return;
    }
    for (WatchScope scope : List.copyOf(running.keySet())) {
      Running run = requireNonNull(running.get(scope));
      boolean mayBeServed =
          discovery.apis().contains(run.api())
              || discovery.failedApiVersions().contains(scope.getApiVersion());
      if (!wanted.contains(scope) || !mayBeServed) {
        running.remove(scope);
        run.executor().close();
      }
    }
    for (WatchScope scope : wanted) {
      if (!running.containsKey(scope)) {
        discovery
            .find(scope.getApiVersion(), scope.getKind())
            .ifPresent(api -> start(current, scope, api));
      }
    }
  }

  private void start(MemberSession current, WatchScope scope, ApiResource api) {
    SerialExecutor executor = current.executor().child();
    running.put(scope, new Running(api, executor));
    ApiPath all = ApiPath.of(api.getApiVersion(), api.getResource());
    Query query =
        new Query(
            scope.getNamespace() == null || !api.getNamespaced()
                ? all
                : all.in(scope.getNamespace()),
            scope.getSelector(),
            scope.getName(),
            false);
    ListWatch.start(
        executor,
        events.epoch().watches(),
        current.client(),
        query,
        new ScopeListener(executor, current, api, scope, events));
  }
}
