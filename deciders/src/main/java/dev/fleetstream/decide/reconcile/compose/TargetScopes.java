package dev.fleetstream.decide.reconcile.compose;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.kube.objects.Identity;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Plans the watches of hooks' targets: as narrow as the hooks allow, and one for each object, so
 * that its events have one order.
 */
public record TargetScopes(ClusterTables tables) {
  private record Request(String plugin, WatchScope scope) {}

  void plan(List<ActiveHook> hooks) {
    SortedMap<String, List<Request>> byApi = new TreeMap<>();
    for (ActiveHook hook : hooks) {
      for (WatchScope scope : hook.bound().scopes()) {
        String api = Identity.api(scope.getApiVersion(), scope.getKind());
        if (tables.apis.get(api) != null) {
          byApi
              .computeIfAbsent(api, unused -> new ArrayList<>())
              .add(new Request(hook.plugin(), scope));
        }
      }
    }
    List<TargetScope> planned = new ArrayList<>();
    for (List<Request> requests : byApi.values()) {
      boolean everywhere =
          requests.stream().anyMatch(request -> request.scope.getNamespace() == null);
      requests.stream()
          .collect(
              Collectors.groupingBy(
                  request -> everywhere ? "" : requireNonNull(request.scope.getNamespace()),
                  TreeMap::new,
                  Collectors.toList()))
          .values()
          .forEach(group -> planned.add(covering(group)));
    }
    tables.state.getHooks().setTargetScopes(planned);
    tables.markAllPluginsDirty();
  }

  public Optional<TargetScope> find(@Nullable String id) {
    return tables.state.getHooks().getTargetScopes().stream()
        .filter(scope -> Objects.equals(id, scope.getWatch().getId()))
        .findFirst();
  }

  public Stream<TargetScope> of(String plugin) {
    return tables.state.getHooks().getTargetScopes().stream()
        .filter(scope -> scope.getPlugins().contains(plugin));
  }

  public boolean hasUnlisted(String plugin) {
    return of(plugin).anyMatch(scope -> !scope.getListed());
  }

  public void listed(TargetScope scope) {
    scope.setListed(true);
    scope.setFailure(null);
    tables.dirty.plugins(scope.getPlugins());
  }

  public void failed(String id, String why) {
    find(id)
        .ifPresent(
            scope -> {
              scope.setFailure(why);
              tables.dirty.plugins(scope.getPlugins());
            });
  }

  /** Another cluster has taken this one's place. */
  public void forgetLists() {
    tables.state.getHooks().getTargetScopes().forEach(scope -> scope.setListed(false));
  }

  /** Whether a watch covers the object, if its labels allow. */
  public static boolean covers(WatchScope scope, ObjectRef object) {
    return scope.getApiVersion().equals(object.getApiVersion())
        && scope.getKind().equals(object.getKind())
        && (scope.getNamespace() == null || scope.getNamespace().equals(object.getNamespace()))
        && (scope.getName() == null || scope.getName().equals(object.getName()));
  }

  /**
   * A scope that goes on keeps its id. A new one gets an id that none has had, which makes the
   * watcher list it.
   */
  private TargetScope covering(List<Request> requests) {
    WatchScope first = requests.get(0).scope;
    WatchScope watch =
        new WatchScope(
            first.getApiVersion(),
            first.getKind(),
            common(requests, WatchScope::getSelector),
            common(requests, WatchScope::getNamespace),
            common(requests, WatchScope::getName),
            null);
    List<String> plugins = requests.stream().map(Request::plugin).distinct().toList();
    for (TargetScope old : tables.state.getHooks().getTargetScopes()) {
      if (WatchScope.newBuilder(old.getWatch()).setId(null).build().equals(watch)) {
        old.setPlugins(plugins);
        return old;
      }
    }
    Count scopes = tables.step.counter("scope/" + tables.name());
    scopes.setValue(scopes.getValue() + 1);
    watch.setId(tables.state.getIncarnation() + "." + scopes.getValue());
    return TargetScope.newBuilder().setWatch(watch).setPlugins(plugins).build();
  }

  private static @Nullable String common(
      List<Request> requests, Function<WatchScope, @Nullable String> field) {
    String first = field.apply(requests.get(0).scope);
    return requests.stream().allMatch(request -> Objects.equals(first, field.apply(request.scope)))
        ? first
        : null;
  }
}
