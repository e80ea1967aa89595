package dev.fleetstream.decide.hooks;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.decide.edits.Contribution;
import dev.fleetstream.decide.edits.Edits;
import dev.fleetstream.kube.diff.SemanticEquality;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.Hook;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.SortedSet;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Lays hooks over one object, by plugin name and then in each plugin's order. A hook sees the work
 * of those before it. One that does not run, or fails, keeps the contribution that it had.
 */
public final class Composition {
  /**
   * Tells which recorded contributions may be withdrawn or changed. The others are carried over.
   */
  public interface Authority {
    boolean governs(String plugin, String hook);
  }

  /** Why a hook did nothing. */
  public record Skip(String plugin, String hook, String why) {}

  private final UnhookedObject unhooked;
  private final HookTrigger trigger;
  private final List<HookRun> earlier;
  private final List<Contribution> contributions = new ArrayList<>();
  private final List<HookRun> runs = new ArrayList<>();
  private final List<Skip> skips = new ArrayList<>();
  private final SortedSet<String> changed = new TreeSet<>();
  private final SortedSet<String> disturbed = new TreeSet<>();
  private final Set<String> ran = new HashSet<>();
  private ObjectNode object;

  /** The hooks are those of the object's kind, in order. */
  public Composition(
      UnhookedObject unhooked,
      List<ActiveHook> hooks,
      List<HookRun> earlier,
      HookTrigger trigger,
      Authority authority) {
    this.unhooked = unhooked;
    this.trigger = trigger;
    this.earlier = earlier;
    this.object = unhooked.base().deepCopy();
    SortedSet<String> plugins = new TreeSet<>();
    hooks.forEach(hook -> plugins.add(hook.plugin()));
    unhooked.layers().forEach(layer -> plugins.add(layer.recorded().plugin()));
    for (String plugin : plugins) {
      List<UnhookedObject.Layer> layers =
          new ArrayList<>(
              unhooked.layers().stream()
                  .filter(layer -> layer.recorded().plugin().equals(plugin))
                  .toList());
      List<ActiveHook> own =
          hooks.stream()
              .filter(
                  hook -> hook.plugin().equals(plugin) && authority.governs(plugin, hook.name()))
              .toList();
      if (layers.removeIf(
          layer ->
              authority.governs(plugin, layer.hook())
                  && own.stream().noneMatch(hook -> hook.name().equals(layer.hook())))) {
        changed.add(plugin);
      }
      for (ActiveHook hook : own) {
        UnhookedObject.Layer layer =
            layers.stream()
                .filter(each -> each.hook().equals(hook.name()))
                .findFirst()
                .orElse(null);
        layers.remove(layer);
        consider(hook, layer);
      }
      layers.forEach(this::keep);
    }
    // The owner may have put items or text after ours. A hook that came now would give another
    // order.
    if (changed.isEmpty()
        && unhooked.live() != null
        && !ran.isEmpty()
        && !SemanticEquality.holds(unhooked.live(), object)) {
      changed.addAll(ran);
    }
  }

  /** The result, without an undo annotation. */
  public ObjectNode object() {
    return object;
  }

  public List<Contribution> contributions() {
    return contributions;
  }

  /** One for each hook that matches. */
  public List<HookRun> runs() {
    return runs;
  }

  public List<Skip> skips() {
    return skips;
  }

  /** The plugins for whose sake the object has to be written. */
  public SortedSet<String> changed() {
    return changed;
  }

  /**
   * The plugins whose contribution someone has changed or removed, and which do not put it back.
   */
  public SortedSet<String> disturbed() {
    return disturbed;
  }

  private void consider(ActiveHook hook, UnhookedObject.@Nullable Layer layer) {
    HookRun last =
        earlier.stream()
            .filter(
                run -> run.getPlugin().equals(hook.plugin()) && run.getHook().equals(hook.name()))
            .findFirst()
            .orElse(null);
    HookRun run =
        last == null
            ? HookRun.newBuilder()
                .setPlugin(hook.plugin())
                .setHook(hook.name())
                .setStamp("")
                .build()
            : HookRun.newBuilder(last).build();
    boolean lost = layer == null ? run.getContributed() : !layer.undone().intact();
    try {
      // Children follow their parent as it is, with the work of all hooks.
      Optional<String> mismatch =
          hook.mismatch(
              hook.makesChildren() ? requireNonNullElse(unhooked.live(), object) : object);
      if (mismatch.isPresent()) {
        skips.add(new Skip(hook.plugin(), hook.name(), mismatch.get()));
        if (layer != null) {
          changed.add(hook.plugin());
        }
        return;
      }
      // What an earlier hook has changed is this one's input.
      boolean newInput =
          !changed.isEmpty()
              && !hook.makesChildren()
              && !lost
              && hook.runsOn(Hook.Verb.Evaluate)
              && (layer != null || (last != null && hook.runsOn(Hook.Verb.Update)));
      Optional<String> obstacle =
          run.getDue() || run.getError() != null || newInput
              ? Optional.empty()
              : trigger.obstacle(hook, last, layer != null, lost);
      run.setStamp(hook.bound().stamp());
      run.setDue(obstacle.isEmpty());
      run.setError(null);
      if (obstacle.isEmpty()) {
        run(hook, run, layer);
      } else {
        skips.add(new Skip(hook.plugin(), hook.name(), obstacle.get()));
        run.setContributed(run.getContributed() || layer != null);
        keep(layer);
        if (lost && !hook.corrects()) {
          disturbed.add(hook.plugin());
        }
      }
    } catch (FleetstreamException e) {
      run.setError(e.getMessage());
      keep(layer);
    }
    runs.add(run);
  }

  private void run(ActiveHook hook, HookRun run, UnhookedObject.@Nullable Layer layer) {
    ObjectNode next =
        unhooked.foreign() && Pods.isPod(object) ? alteredPod(hook, run) : hook.altered(object);
    if (unhooked.foreign()
        && ActiveHook.isSecret(object)
        && (next.has("stringData") || !next.path("data").equals(object.path("data")))) {
      throw new FleetstreamException("the values of a Secret that no plugin owns cannot be hooked");
    }
    // An object that a plugin owns gets it through its manifest.
    if (unhooked.foreign() || unhooked.live() == null) {
      hook.addInheritedMetadata(next);
    }
    Edits edits = Edits.between(object, next, hook.bound().readsObject());
    run.setContributed(!edits.isEmpty());
    boolean same =
        layer == null
            ? edits.isEmpty()
            : layer.undone().intact()
                && Json.write(edits.toJson()).equals(Json.write(layer.recorded().edits().toJson()));
    if (!same) {
      changed.add(hook.plugin());
    }
    if (!edits.isEmpty()) {
      ran.add(hook.plugin());
    }
    add(hook.plugin(), hook.name(), edits, next);
  }

  /** Of a running Pod only the metadata can change. */
  private ObjectNode alteredPod(ActiveHook hook, HookRun run) {
    Optional<Boolean> admittedWithPatch = hook.admittedWithPatch(object);
    if (admittedWithPatch.isPresent()) {
      run.setUnpatched(!admittedWithPatch.get());
      return object.deepCopy();
    }
    ObjectNode next = hook.altered(object);
    var unused = Edits.between(object, next, false);
    JsonNode spec = object.path("spec");
    run.setUnpatched(
        !SemanticEquality.holds(spec, next.path("spec"))
            || !SemanticEquality.holds(next.path("spec"), spec));
    return run.getUnpatched() ? object.deepCopy() : next.set("spec", spec.deepCopy());
  }

  private void keep(UnhookedObject.@Nullable Layer layer) {
    if (layer != null) {
      Edits found = layer.undone().found();
      ObjectNode next = object.deepCopy();
      found.redo(next);
      add(
          layer.recorded().plugin(),
          layer.recorded().hook(),
          Edits.between(object, next, found.editsText()).plus(layer.undone().gone()),
          next);
    }
  }

  private void add(String plugin, String hook, Edits edits, ObjectNode next) {
    object = next;
    if (!edits.isEmpty()) {
      contributions.add(new Contribution(plugin, hook, edits));
    }
  }
}
