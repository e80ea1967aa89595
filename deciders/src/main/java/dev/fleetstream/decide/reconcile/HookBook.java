package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookSet;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.decide.cel.Expressions;
import dev.fleetstream.decide.cel.Variables;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.BoundHook;
import dev.fleetstream.decide.hooks.Canvas;
import dev.fleetstream.decide.hooks.Composition;
import dev.fleetstream.decide.hooks.Occasion;
import dev.fleetstream.decide.render.Metadata;
import dev.fleetstream.decide.render.RenderInputs;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Drift;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.SortedSet;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.UnaryOperator;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The hooks in force on one cluster. */
final class HookBook {
  /**
   * What the hooks make of an object, with those of paused plugins leaving it as it is.
   *
   * @param trial the same with no plugin paused
   * @param withheld the paused plugins that would change it
   */
  record Verdict(Composition trial, Composition allowed, List<String> withheld) {}

  private final Member member;
  private final Expressions expressions;
  private final Map<String, List<ActiveHook>> loaded = new HashMap<>();

  HookBook(Member member, Expressions expressions) {
    this.member = member;
    this.expressions = expressions;
  }

  RenderInputs recipe(Assignment assignment) {
    PluginSpec spec = Json.bind(Json.parse(assignment.getSpec()), PluginSpec.class);
    Variables.Cluster cluster =
        new Variables.Cluster(
            member.name(),
            assignment.getClusterLabels(),
            assignment.getClusterAnnotations(),
            requireNonNullElse(member.state.getVersion(), ""),
            () -> Facts.served(member));
    return new RenderInputs(
        assignment.getPlugin(),
        spec,
        expressions,
        Variables.of(
                cluster,
                assignment.getPlugin(),
                spec.namespace(),
                Json.parse(assignment.getParameters()))
            .withSecrets(assignment.getSecrets()),
        new Metadata(assignment.getInheritedLabels(), assignment.getInheritedAnnotations()),
        member.apis::get);
  }

  /** Puts a plugin's hooks in force, in place of those that it had. */
  void register(Assignment assignment, List<BoundHook> hooks) {
    replace(
        assignment.getPlugin(),
        hooks.isEmpty() ? null : new HookSet(assignment, Json.write(Json.tree(hooks))));
  }

  void withdraw(String plugin) {
    replace(plugin, null);
  }

  /** A plugin's pause or drift.mode has changed, so its hooks look at their targets again. */
  void revisit(String plugin) {
    loaded.remove(plugin);
    SortedSet<String> kinds = kinds(plugin);
    new Flags(member)
        .objects(plugin, Flag.Withheld, Integer.MAX_VALUE)
        .forEach(id -> kinds.add(id.replaceFirst("^([^/]*/[^/]*)/.*", "$1")));
    kinds.forEach(kind -> Sweeps.start(member, kind, plugin));
  }

  /** In the order in which they are applied. */
  List<ActiveHook> on(ObjectRef object) {
    String kind = Identity.groupAndKind(object.getApiVersion(), object.getKind());
    return member.state.getHooked().getOrDefault(kind, List.of()).stream()
        .flatMap(plugin -> of(plugin).stream())
        .filter(hook -> kinds(hook).anyMatch(kind::equals))
        .toList();
  }

  List<ActiveHook> of(String plugin) {
    return loaded.computeIfAbsent(plugin, this::load);
  }

  /**
   * Lays hooks over an object. Contributions of plugins that are not known here are carried over.
   *
   * @param elsewhere hooks that look after their contributions through another version of the
   *     object
   */
  Verdict judge(
      Canvas canvas,
      List<ActiveHook> hooks,
      List<ActiveHook> elsewhere,
      List<HookRun> runs,
      Occasion occasion) {
    return judge(canvas, hooks, elsewhere, runs, occasion, UnaryOperator.identity());
  }

  /** The same, where {@code turn} picks from the plugins that may write those that do so now. */
  Verdict judge(
      Canvas canvas,
      List<ActiveHook> hooks,
      List<ActiveHook> elsewhere,
      List<HookRun> runs,
      Occasion occasion,
      UnaryOperator<List<String>> turn) {
    Composition.Authority known =
        (plugin, name) -> {
          Installation installation = member.installations.get(plugin);
          return installation != null
              && installation.getRendered()
              && elsewhere.stream()
                  .noneMatch(hook -> hook.plugin().equals(plugin) && hook.name().equals(name));
        };
    Composition trial = new Composition(canvas, hooks, runs, occasion, known);
    List<String> withheld =
        trial.changed().stream().filter(plugin -> member.paused(plugin) != null).toList();
    List<String> writing =
        turn.apply(trial.changed().stream().filter(plugin -> !withheld.contains(plugin)).toList());
    Composition allowed =
        writing.size() == trial.changed().size()
            ? trial
            : new Composition(
                canvas,
                hooks,
                runs,
                occasion,
                (plugin, name) ->
                    member.paused(plugin) == null
                        && (writing.contains(plugin) || !trial.changed().contains(plugin))
                        && known.governs(plugin, name));
    return new Verdict(trial, allowed, withheld);
  }

  private void replace(String plugin, @Nullable HookSet set) {
    HookSet old = member.hookSets.get(plugin);
    if (old == null && set == null) {
      return;
    }
    SortedSet<String> affected = kinds(plugin);
    loaded.remove(plugin);
    if (set == null) {
      member.hookSets.remove(plugin);
    } else {
      member.hookSets.put(plugin, set);
    }
    if (old == null || set == null || !old.getHooks().equals(set.getHooks())) {
      affected.addAll(kinds(plugin));
      index();
      affected.forEach(kind -> Sweeps.start(member, kind, plugin));
    }
  }

  private void index() {
    Map<String, List<String>> hooked = new TreeMap<>();
    List<ActiveHook> all = new ArrayList<>();
    for (String plugin : member.hookSets.ids()) {
      kinds(plugin)
          .forEach(kind -> hooked.computeIfAbsent(kind, unused -> new ArrayList<>()).add(plugin));
      all.addAll(of(plugin));
    }
    member.state.setHooked(hooked);
    new TargetScopes(member).plan(all);
  }

  private List<ActiveHook> load(String plugin) {
    HookSet set = member.hookSets.get(plugin);
    if (set == null) {
      return List.of();
    }
    RenderInputs recipe = recipe(set.getAssignment());
    boolean corrects =
        member.installations.require(plugin).getDriftMode().equals(Drift.Mode.Correct.name());
    return Json.parse(set.getHooks())
        .valueStream()
        .map(hook -> new ActiveHook(recipe, Json.bind(hook, BoundHook.class), corrects))
        .toList();
  }

  private SortedSet<String> kinds(String plugin) {
    return of(plugin).stream()
        .flatMap(HookBook::kinds)
        .collect(Collectors.toCollection(TreeSet::new));
  }

  private static Stream<String> kinds(ActiveHook hook) {
    return hook.bound().scopes().stream()
        .map(scope -> Identity.groupAndKind(scope.getApiVersion(), scope.getKind()));
  }
}
