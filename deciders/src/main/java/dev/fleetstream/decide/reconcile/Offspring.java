package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Child;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.node.ObjectNode;

/** Turns what hooks make for their parents into claims. A child stays while any parent wants it. */
record Offspring(Member member, Inventory inventory) {
  /** Hooks that make targets for each other under ever new names are stopped here. */
  private static final int GENERATIONS = 5;

  /**
   * Replaces what one hook has made for one parent.
   *
   * @throws FleetstreamException before it has changed anything
   */
  void make(ActiveHook hook, HookRun run, ObjectRef parent, ObjectNode live, Impulse impulse) {
    List<Rendering.Desired> wanted = hook.children(live);
    Assignment assignment = member.hookSets.require(hook.plugin()).getAssignment();
    Map<String, Child> children = new TreeMap<>();
    for (Rendering.Desired desired : wanted) {
      PluginClaim claim = Claims.on(desired, assignment, hook.recipe().spec());
      claim.setDepth(depth(desired.ref(), parent, hook.plugin()));
      Child child = new Child(desired.ref(), claim, desired.manifest());
      if (Identity.of(desired.ref()).equals(Identity.of(parent))) {
        throw new FleetstreamException(
            "the child has its parent's kind, namespace and name. To change the target, use merge");
      }
      children.put(Identity.of(desired.ref()), child);
    }
    List<String> earlier = run.getChildren();
    run.setChildren(List.copyOf(children.keySet()));
    children.forEach((id, child) -> origins(run.getPlugin(), id).put(origin(run, parent), child));
    children.keySet().forEach(id -> refresh(run.getPlugin(), id, impulse));
    letGo(run, parent, earlier.stream().filter(id -> !children.containsKey(id)).toList(), impulse);
  }

  void disown(HookRun run, ObjectRef parent, Impulse impulse) {
    letGo(run, parent, run.getChildren(), impulse);
    run.setChildren(List.of());
  }

  /**
   * Brings the plugin's claim into line with its hooks. An object among its own resources comes
   * first.
   */
  void refresh(String plugin, String id, Impulse impulse) {
    TrackedObject object = member.objects.get(id);
    Optional<PluginClaim> claim =
        object == null ? Optional.empty() : Claims.of(object, plugin).filter(Claims::isLive);
    if (claim.filter(own -> own.getDepth() == 0).isPresent()) {
      return;
    }
    Table<Child> origins = origins(plugin, id);
    Optional<Child> child = origins.first().map(origins::require);
    if (child.isPresent() && !member.installations.require(plugin).getRemoving()) {
      inventory.claim(
          child.get().getRef(),
          child.get().getManifest(),
          PluginClaim.newBuilder(child.get().getClaim()).build(),
          impulse);
    } else if (claim.isPresent()) {
      inventory.release(id, plugin, impulse);
    }
  }

  private void letGo(HookRun run, ObjectRef parent, List<String> ids, Impulse impulse) {
    for (String id : ids) {
      origins(run.getPlugin(), id).remove(origin(run, parent));
      refresh(run.getPlugin(), id, impulse);
    }
  }

  private int depth(ObjectRef child, ObjectRef parent, String plugin) {
    TrackedObject known = member.objects.get(Identity.of(child));
    int settled = known == null ? 0 : Claims.of(known, plugin).map(PluginClaim::getDepth).orElse(0);
    TrackedObject maker = member.objects.get(Identity.of(parent));
    int depth = settled > 0 ? settled : 1 + (maker == null ? 0 : Claims.speaker(maker).getDepth());
    if (maker != null && depth > GENERATIONS) {
      throw new FleetstreamException(
          "it is in a loop with the plugin %s: their hooks have made %s generations of objects for each other. Narrow their targets"
              .formatted(Claims.speaker(maker).getPlugin(), GENERATIONS));
    }
    return depth;
  }

  /**
   * Parents may share a child. Where they disagree, as halfway through a change, the first counts.
   */
  private Table<Child> origins(String plugin, String id) {
    return member.children.under(plugin).under(id);
  }

  private static String origin(HookRun run, ObjectRef parent) {
    return run.getHook() + " " + Targets.idOf(parent);
  }
}
