package dev.fleetstream.decide.reconcile.state.targets;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.GeneratedObject;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.HookRuns;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.inventory.NewClaims;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.FleetstreamException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import tools.jackson.databind.node.ObjectNode;

/**
 * Turns the objects that hooks generate into claims. A generated object (a child) stays while any
 * target (a parent) gives rise to it.
 */
public record GeneratedObjects(ClusterTables tables, Inventory inventory) {
  /** Hooks that make targets for each other under ever new names are stopped here. */
  private static final int GENERATIONS = 5;

  /**
   * Replaces what one hook has made for one parent.
   *
   * @throws FleetstreamException before it has changed anything
   */
  void generate(ActiveHook hook, HookRun run, ObjectRef parent, ObjectNode live, WriteCause cause) {
    List<Rendering.Desired> wanted = hook.children(live);
    Assignment assignment = tables.hookSets.require(hook.plugin()).getAssignment();
    Map<String, GeneratedObject> children = new TreeMap<>();
    for (Rendering.Desired desired : wanted) {
      PluginClaim claim =
          NewClaims.of(desired, assignment, hook.inputs().spec())
              .setDepth(depth(desired.ref(), parent, hook.plugin()))
              .build();
      GeneratedObject child = new GeneratedObject(desired.ref(), claim, desired.manifest());
      if (Identity.of(desired.ref()).equals(Identity.of(parent))) {
        throw new FleetstreamException(
            "the child has its parent's kind, namespace and name. To change the target, use merge");
      }
      children.put(Identity.of(desired.ref()), child);
    }
    List<String> earlier = run.getChildren();
    HookRuns.generated(run, List.copyOf(children.keySet()));
    children.forEach((id, child) -> origins(run.getPlugin(), id).put(origin(run, parent), child));
    children.keySet().forEach(id -> refresh(run.getPlugin(), id, cause));
    drop(run, parent, earlier.stream().filter(id -> !children.containsKey(id)).toList(), cause);
  }

  void dropAll(HookRun run, ObjectRef parent, WriteCause cause) {
    drop(run, parent, run.getChildren(), cause);
    HookRuns.generated(run, List.of());
  }

  /**
   * Brings the plugin's claim into line with its hooks. An object among its own resources comes
   * first.
   */
  public void refresh(String plugin, String id, WriteCause cause) {
    TrackedObject object = tables.findObject(id).orElse(null);
    Optional<PluginClaim> claim =
        object == null ? Optional.empty() : Claims.of(object, plugin).filter(Claims::isActive);
    if (claim.filter(own -> own.getDepth() == 0).isPresent()) {
      return;
    }
    ValueTable<GeneratedObject> origins = origins(plugin, id);
    Optional<GeneratedObject> child = origins.first().map(origins::require);
    if (child.isPresent() && !tables.installation(plugin).getRemoving()) {
      inventory.claim(
          child.get().getRef(),
          child.get().getManifest(),
          PluginClaim.newBuilder(child.get().getClaim()).build(),
          cause);
    } else if (claim.isPresent()) {
      inventory.drop(id, plugin, cause);
    }
  }

  private void drop(HookRun run, ObjectRef parent, List<String> ids, WriteCause cause) {
    for (String id : ids) {
      origins(run.getPlugin(), id).remove(origin(run, parent));
      refresh(run.getPlugin(), id, cause);
    }
  }

  private int depth(ObjectRef child, ObjectRef parent, String plugin) {
    TrackedObject known = tables.findObject(Identity.of(child)).orElse(null);
    int knownDepth =
        known == null ? 0 : Claims.of(known, plugin).map(PluginClaim::getDepth).orElse(0);
    TrackedObject ownedParent =
        tables
            .findObject(Identity.of(parent))
            .filter(owned -> !owned.getClaims().isEmpty())
            .orElse(null);
    int depth =
        knownDepth > 0
            ? knownDepth
            : 1 + (ownedParent == null ? 0 : Claims.primary(ownedParent).getDepth());
    if (ownedParent != null && depth > GENERATIONS) {
      throw new FleetstreamException(
          "it is in a loop with the plugin %s: their hooks have made %s generations of objects for each other. Narrow their targets"
              .formatted(Claims.primary(ownedParent).getPlugin(), GENERATIONS));
    }
    return depth;
  }

  /**
   * Parents may share a child. Where they disagree, as halfway through a change, the first counts.
   */
  private ValueTable<GeneratedObject> origins(String plugin, String id) {
    return tables.generated.under(plugin).under(id);
  }

  private static String origin(HookRun run, ObjectRef parent) {
    return run.getHook() + " " + ObjectRole.TARGET.idOf(parent);
  }
}
