package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.WatchScope;
import dev.fleetstream.avro.state.Count;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.decide.hooks.ActiveHook;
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
record TargetScopes(Member member) {
  private record Wish(String plugin, WatchScope scope) {}

  void plan(List<ActiveHook> hooks) {
    SortedMap<String, List<Wish>> byApi = new TreeMap<>();
    for (ActiveHook hook : hooks) {
      for (WatchScope scope : hook.bound().scopes()) {
        String api = Identity.api(scope.getApiVersion(), scope.getKind());
        if (member.apis.get(api) != null) {
          byApi
              .computeIfAbsent(api, unused -> new ArrayList<>())
              .add(new Wish(hook.plugin(), scope));
        }
      }
    }
    List<TargetScope> planned = new ArrayList<>();
    for (List<Wish> wishes : byApi.values()) {
      boolean everywhere = wishes.stream().anyMatch(wish -> wish.scope.getNamespace() == null);
      wishes.stream()
          .collect(
              Collectors.groupingBy(
                  wish -> everywhere ? "" : requireNonNull(wish.scope.getNamespace()),
                  TreeMap::new,
                  Collectors.toList()))
          .values()
          .forEach(group -> planned.add(covering(group)));
    }
    member.state.setTargetScopes(planned);
    member.touchAll();
  }

  Optional<TargetScope> find(@Nullable String id) {
    return member.state.getTargetScopes().stream()
        .filter(scope -> Objects.equals(id, scope.getWatch().getId()))
        .findFirst();
  }

  Stream<TargetScope> of(String plugin) {
    return member.state.getTargetScopes().stream()
        .filter(scope -> scope.getPlugins().contains(plugin));
  }

  /** Whether a watch reaches the object, if its labels allow. */
  static boolean reaches(WatchScope scope, ObjectRef object) {
    return scope.getApiVersion().equals(object.getApiVersion())
        && scope.getKind().equals(object.getKind())
        && (scope.getNamespace() == null || scope.getNamespace().equals(object.getNamespace()))
        && (scope.getName() == null || scope.getName().equals(object.getName()));
  }

  /**
   * A scope that goes on keeps its id. A new one gets an id that none has had, which makes the
   * watcher list it.
   */
  private TargetScope covering(List<Wish> wishes) {
    WatchScope first = wishes.get(0).scope;
    WatchScope watch =
        new WatchScope(
            first.getApiVersion(),
            first.getKind(),
            common(wishes, WatchScope::getSelector),
            common(wishes, WatchScope::getNamespace),
            common(wishes, WatchScope::getName),
            null);
    List<String> plugins = wishes.stream().map(Wish::plugin).distinct().toList();
    for (TargetScope old : member.state.getTargetScopes()) {
      if (WatchScope.newBuilder(old.getWatch()).setId(null).build().equals(watch)) {
        old.setPlugins(plugins);
        return old;
      }
    }
    Count scopes = member.step.counter("scope/" + member.name());
    scopes.setValue(scopes.getValue() + 1);
    watch.setId(member.state.getIncarnation() + "." + scopes.getValue());
    return TargetScope.newBuilder().setWatch(watch).setPlugins(plugins).build();
  }

  private static @Nullable String common(
      List<Wish> wishes, Function<WatchScope, @Nullable String> field) {
    String first = field.apply(wishes.get(0).scope);
    return wishes.stream().allMatch(wish -> Objects.equals(first, field.apply(wish.scope)))
        ? first
        : null;
  }
}
