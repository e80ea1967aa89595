package dev.fleetstream.decide.reconcile.state.inventory;

import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.hooks.HookTrigger;
import dev.fleetstream.decide.reconcile.compose.ManifestHooks;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.cluster.ClusterInfo;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.prune.PruneGate;
import dev.fleetstream.decide.reconcile.state.prune.UnwantedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HookConditions;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.List;
import java.util.Optional;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** Which plugin claims which object. Each change marks the object dirty, and judging it follows. */
public record Inventory(
    ClusterTables tables,
    ClusterInfo cluster,
    ObjectWrites writes,
    ManifestHooks manifestHooks,
    LiveStates liveStates,
    PruneGate pruneGate,
    UnwantedObjects unwanted) {

  /** Adds or replaces a plugin's claim. The inventory keeps the record that it is given. */
  public void claim(ObjectRef ref, String manifest, PluginClaim claim, WriteCause cause) {
    TrackedObject object = track(ref, claim.getResource());
    Optional<PluginClaim> earlier = Claims.of(object, claim.getPlugin());
    earlier.ifPresent(old -> claim.setConditions(old.getConditions()));
    if (earlier.filter(claim::equals).isPresent()) {
      return;
    }
    List<Object> criteria = HealthChecks.criteria(object);
    put(object, claim);
    tables.manifests.under(claim.getPlugin()).put(Identity.of(ref), manifest);
    // A new revision seldom changes them, and the live object need not be parsed then.
    if (!HealthChecks.criteria(object).equals(criteria)) {
      liveStates.checkHealth(object);
    }
    desiredChanged(object, cause);
  }

  /** Gives the plugin's claim on the object of a Helm hook another role. */
  public void setHelmHookRole(TrackedObject object, String plugin, HelmHookRole role) {
    claim(
        object.getRef(),
        tables.manifests.under(plugin).text(Identity.of(object.getRef())),
        PluginClaim.newBuilder(Claims.of(object, plugin).orElseThrow()).setHelmHook(role).build(),
        WriteCause.of(tables.installation(plugin)));
  }

  /** Changes what is to become of an object, which causes no write by itself. */
  public void amend(
      TrackedObject object, String plugin, UnaryOperator<PluginClaim.Builder> change) {
    PluginClaim claim =
        change.apply(PluginClaim.newBuilder(Claims.of(object, plugin).orElseThrow())).build();
    put(object, claim);
    if (!Claims.isActive(claim)) {
      ObjectWrites.resetBackoff(object.getWrites());
    }
  }

  /**
   * The plugin no longer wants the object. It is pruned after its grace period, unless another
   * plugin claims it.
   */
  public void drop(String id, String plugin, WriteCause cause) {
    drop(id, plugin, cause, tables.step.now());
  }

  /** The same, with a grace period that began at the given time. */
  public void drop(String id, String plugin, WriteCause cause, long since) {
    TrackedObject object = tables.object(id);
    PluginClaim claim = Claims.of(object, plugin).orElseThrow();
    if (Claims.isActive(claim)) {
      claim.setDroppedAt(since);
      pruneGate.dropped(plugin);
      if (claim.getHandover() != Handover.Helm) {
        tables.manifests.under(plugin).remove(id);
      }
      tables.step.note(ReconcileReason.ObjectDropped.with(), null, plugin, object.getRef());
      liveStates.checkHealth(object);
      desiredChanged(object, cause);
    }
  }

  /** The plugin no longer wants the object, and leaves it on the cluster as it is. */
  public void abandon(String id, String plugin, WriteCause cause) {
    TrackedObject object = tables.object(id);
    remove(object, Claims.of(object, plugin).orElseThrow());
    liveStates.checkHealth(object);
    desiredChanged(object, cause);
  }

  /** Hooks have changed, and may make something else of the manifest. */
  public void recompose(TrackedObject object, WriteCause cause) {
    String before = Claims.desired(object);
    compose(object, new HookTrigger.Existing());
    if (!Claims.desired(object).equals(before)) {
      requestWrite(object, cause);
    }
    tables.markDirty(object);
  }

  /** Takes in an object that a late command created, so that it is pruned like any other. */
  public TrackedObject trackLateCreate(CommandHeader command, String resource) {
    TrackedObject object = track(command.getObject(), resource);
    tables.openInstallation(command.getPlugin());
    pruneGate.dropped(command.getPlugin());
    put(
        object,
        NewClaims.dropped(command.getPlugin(), command.getObject(), resource, tables.step.now())
            .build());
    return object;
  }

  /**
   * Has a dropped object deleted ahead of the others, as a wanted one cannot be written while it
   * exists.
   */
  void deleteFirst(TrackedObject old, TrackedObject wanted) {
    old.setBlocks(Identity.of(wanted.getRef()));
    tables.markDirty(old);
  }

  /** The object has been handed over, so nothing more is due for it. */
  public void handedOver(TrackedObject object) {
    object.getClaims().forEach(claim -> claim.setHandover(Handover.None));
    tables.markDirty(object);
  }

  /** The live object's annotation has the last word, so that an operator can rescue it by hand. */
  public boolean isPrunable(TrackedObject object) {
    if (object.getClaims().stream().anyMatch(claim -> claim.getImplicit() || !claim.getPrune())) {
      return false;
    }
    JsonNode live = tables.lastSeen(object);
    return live == null || PrunePolicy.allows(live);
  }

  /** A wanted object is addressed as the winning claim says, and has no use for dropped claims. */
  public void followWinner(TrackedObject object, PluginClaim winner) {
    for (PluginClaim claim : object.getClaims()) {
      if (!Claims.isActive(claim)) {
        remove(object, claim);
        if (!winner.getImplicit()) {
          pruneGate.takenOver(claim.getPlugin(), winner.getPlugin());
        }
      }
    }
    object.setBlocks(null);
    ObjectRef ref = object.getRef();
    if (!ref.getApiVersion().equals(winner.getApiVersion())) {
      object.setRef(
          new ObjectRef(winner.getApiVersion(), ref.getKind(), ref.getNamespace(), ref.getName()));
      cluster.watch(object.getRef(), 1);
      cluster.watch(ref, -1);
    }
    object.setResource(winner.getResource());
  }

  public void setConditions(
      TrackedObject object, PluginClaim claim, List<ObjectCondition> conditions) {
    List<String> names = conditions.stream().map(ObjectCondition::name).toList();
    tables.conditions.moveClaim(
        Identity.of(object.getRef()), claim.getPlugin(), claim.getConditions(), names);
    claim.setConditions(names);
  }

  public void setHookConditions(TrackedObject object, SortedMap<String, String> conditions) {
    object.setHookConditions(
        HookConditions.replace(
            tables,
            Identity.of(object.getRef()),
            object.getRef(),
            object.getHookConditions(),
            conditions));
  }

  /** Nobody wants the object, and nothing more is to be done for it. */
  public void forget(TrackedObject object) {
    object.getClaims().forEach(claim -> remove(object, claim));
    setHookConditions(object, new TreeMap<>());
    unwanted.leftInventory(object);
    String id = Identity.of(object.getRef());
    tables.objects.remove(id);
    tables.live.remove(id);
    tables.baselines.remove(id);
    cluster.watch(object.getRef(), -1);
    Optional.ofNullable(object.getBlocks()).flatMap(tables::findObject).ifPresent(this::retry);
  }

  /** Ends the object's backoff, and has it judged. */
  public void retry(TrackedObject object) {
    ObjectWrites.resetBackoff(object.getWrites());
    tables.markDirty(object);
  }

  /** Those on which the plugin has a claim, dropped or not. */
  public List<TrackedObject> objectsOf(String plugin) {
    return tables.conditions.objectsOf(plugin).stream().map(tables::object).toList();
  }

  private TrackedObject track(ObjectRef ref, String resource) {
    TrackedObject object = tables.findObject(Identity.of(ref)).orElse(null);
    if (object == null) {
      cluster.watch(ref, 1);
      unwanted.enteredInventory(ref);
      object =
          TrackedObject.newBuilder()
              .setRef(ref)
              .setResource(resource)
              .setWrites(ObjectWrites.initial(tables.step.position()))
              .build();
      tables.objects.put(Identity.of(ref), object);
    }
    return object;
  }

  private void desiredChanged(TrackedObject object, WriteCause cause) {
    compose(object, new HookTrigger.Rendered(object.getApplied() != null));
    liveStates.checkDrift(object);
    requestWrite(object, cause);
  }

  private void requestWrite(TrackedObject object, WriteCause cause) {
    writes.request(object.getWrites(), cause);
    retry(object);
  }

  private void compose(TrackedObject object, HookTrigger trigger) {
    if (manifestHooks.compose(object, trigger) && object.getExpectsHooksUntil() != 0) {
      JsonNode live = tables.lastSeen(object);
      if (live != null && !TrackedObjects.lacksHooksOf(live, object)) {
        object.setExpectsHooksUntil(0);
      }
    }
  }

  /** This and {@link #remove} replace the list, so one that is being walked stays as it is. */
  private void put(TrackedObject object, PluginClaim claim) {
    if (Claims.of(object, claim.getPlugin()).isEmpty()) {
      claim.setConditions(List.of());
      setConditions(object, claim, List.of(ObjectCondition.UNJUDGED));
    }
    object.setClaims(
        Stream.concat(others(object, claim), Stream.of(claim))
            .sorted(Claims.OLDEST_FIRST)
            .toList());
    tables.markDirty(object);
  }

  private void remove(TrackedObject object, PluginClaim claim) {
    tables.obstacles.ofClaim(claim.getPlugin(), object.getRef(), null);
    setConditions(object, claim, List.of());
    object.setClaims(others(object, claim).toList());
    tables.manifests.under(claim.getPlugin()).remove(Identity.of(object.getRef()));
  }

  private static Stream<PluginClaim> others(TrackedObject object, PluginClaim claim) {
    return object.getClaims().stream().filter(each -> !each.getPlugin().equals(claim.getPlugin()));
  }
}
