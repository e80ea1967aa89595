package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.avro.state.RunningHelmHook;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.JsonTable;
import dev.fleetstream.decide.drift.DriftPolicy;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** One plugin's claims on the objects of Helm hooks, from their run until their release goes. */
record HelmHookObjects(
    ClusterTables tables, Inventory inventory, HelmHookTable table, String plugin) {
  /** The object of a hook, with the plugin's claim on it. */
  record Claimed(TrackedObject object, PluginClaim claim, JsonTable manifests) {
    String manifest() {
      return manifests.text(id());
    }

    String id() {
      return Identity.of(object.getRef());
    }

    HelmHookRole role() {
      return claim.getHelmHook();
    }

    boolean is(Predicate<HelmHook> test) {
      HelmHook marks = HelmHook.of(manifests.require(id()));
      return marks != null && test.test(marks);
    }
  }

  Optional<Claimed> find(String id) {
    return tables
        .findObject(id)
        .flatMap(
            object ->
                Claims.of(object, plugin)
                    .filter(
                        claim -> Claims.isActive(claim) && claim.getHelmHook() != HelmHookRole.None)
                    .map(claim -> new Claimed(object, claim, tables.manifests.under(plugin))));
  }

  List<Claimed> of(ReleaseState release) {
    return all().filter(hook -> release.getName().equals(hook.claim().getRelease())).toList();
  }

  Stream<Claimed> all() {
    return tables.conditions.objectsOf(plugin).stream()
        .flatMap(id -> find(id).stream())
        .toList()
        .stream();
  }

  /** Empty if it does not exist. */
  JsonNode live(Claimed hook) {
    return requireNonNullElse(tables.live.get(hook.id()), Json.object());
  }

  /** Awaits an object that was found, as though this store had started it. */
  void resume(Claimed hook, String event) {
    PluginClaim claim =
        PluginClaim.newBuilder(hook.claim())
            .setHelmHook(HelmHookRole.Running)
            .setHelmHookEvent(event)
            .setHash(requireNonNull(hook.object().getLive()).getHash())
            .build();
    inventory.claim(hook.object().getRef(), hook.manifest(), claim, cause());
  }

  /** Has the hook's object made anew, and returns it. */
  ObjectRef start(RenderedHelmHook hook, ReleaseState release) {
    String event = HelmStates.event(release);
    HelmHook marks = HelmHookTable.marks(hook).orElseThrow();
    PluginClaim.Builder claim = claim(hook, HelmHookRole.Running);
    String run =
        String.join(
            " ",
            claim.getHash(),
            hook.getKey(),
            event,
            "" + tables.step.position().getOffset(),
            "" + tables.step.now());
    claim.setHash(Sha256.of(run).substring(0, 32));
    claim.setHelmHookEvent(event);
    // Helm 3 fails on a Job or Pod that no policy has deleted, and Helm 4 takes its old result.
    claim.setHelmHookInPlace(!marks.deletedBeforeCreation() && !marks.task());
    ObjectRef ref = ObjectRef.newBuilder(hook.getRef()).build();
    String manifest = requireNonNull(hook.getManifest());
    if (marks.prefix() != null) {
      ref.setName(marks.prefix() + claim.getHash().substring(0, HelmHook.SUFFIX_LENGTH));
      ObjectNode named = Json.parseObject(manifest);
      named.withObjectProperty("metadata").put("name", ref.getName());
      manifest = Json.write(named);
      of(release).stream()
          .filter(
              earlier ->
                  earlier.claim().getHelmHookKey().equals(hook.getKey())
                      && marks.deletedBeforeCreation())
          .forEach(earlier -> setRole(earlier, HelmHookRole.Spent));
    }
    inventory.claim(ref, manifest, claim.build(), cause());
    return ref;
  }

  /** Claims the hook's object as it was rendered, unless the plugin has a hook's claim on it. */
  void add(RenderedHelmHook hook, HelmHookRole role) {
    if (find(Identity.of(hook.getRef())).isEmpty()) {
      inventory.claim(
          hook.getRef(), requireNonNull(hook.getManifest()), claim(hook, role).build(), cause());
    }
  }

  void setRole(Claimed hook, HelmHookRole role) {
    inventory.setHelmHookRole(hook.object(), plugin, role);
  }

  /** Ends the run of the hook that the release waits for, whatever has come of it. */
  void stop(ReleaseState release, HelmHookRole role) {
    RunningHelmHook running = release.getRunning();
    if (running != null) {
      find(Identity.of(running.getRef()))
          .filter(hook -> hook.role() != HelmHookRole.Spent)
          .ifPresent(
              hook ->
                  setRole(
                      hook,
                      role == HelmHookRole.Spent && hook.is(HelmHook::lasts)
                          ? HelmHookRole.Ended
                          : role));
      release.setRunning(null);
    }
  }

  /** Deletes those of the present phase that have succeeded, if that is their policy. */
  void deleteSucceeded(ReleaseState release) {
    of(release).stream()
        .filter(
            hook ->
                release.getDone().contains(hook.claim().getHelmHookKey())
                    && hook.is(HelmHook::deletedOnSuccess))
        .forEach(hook -> setRole(hook, HelmHookRole.Spent));
  }

  /**
   * Deletes what an earlier attempt has left: what failed, and for a rollback what it did not
   * finish.
   */
  void deleteLeftovers(ReleaseState release, boolean rollback) {
    for (Claimed hook : of(release)) {
      JsonNode live = live(hook);
      if (hook.role() == HelmHookRole.Ended
          && (Health.hasFailed(live)
              || (rollback
                  && (Health.ofHelmHook(live).isPresent()
                      || hook.is(HelmHook::deletedOnSuccess))))) {
        setRole(hook, HelmHookRole.Spent);
      }
    }
  }

  /** Drops the claims whose cleanup is over. */
  void forgetSpent() {
    tables
        .conditions
        .objectsWith(plugin, ObjectCondition.HELM_HOOK_SPENT)
        .forEach(id -> inventory.abandon(id, plugin, cause()));
  }

  /**
   * Brings the claims into line with a render. Helm leaves the object of a hook that the chart no
   * longer has, and many charts render one only for an install, or while lookup does not find it.
   */
  void update(ReleaseState release, PluginSpec spec) {
    Set<String> keys = new HashSet<>();
    table
        .ofChanges(release)
        .forEach(hook -> keys.addAll(List.of(hook.getKey(), Identity.of(hook.getRef()))));
    for (Claimed hook : of(release)) {
      boolean rendered = keys.contains(hook.id()) || keys.contains(hook.claim().getHelmHookKey());
      boolean awaited =
          release.getRunning() != null
              && Identity.of(release.getRunning().getRef()).equals(hook.id());
      if (awaited || (hook.role() != HelmHookRole.Lasting && hook.role() != HelmHookRole.Ended)) {
        continue;
      }
      if (hook.is(HelmHook::lasts)) {
        boolean healed =
            rendered
                || TrackedObjects.isSecret(hook.object().getRef())
                || !hook.is(marks -> marks.runsOn(HelmStates.UPGRADE));
        PluginClaim claim =
            PluginClaim.newBuilder(hook.claim())
                .setHelmHook(healed ? healing(hook) : HelmHookRole.Ended)
                .setDriftRules(DriftPolicy.rulesFor(spec.drift(), hook.object().getRef()))
                .build();
        inventory.claim(hook.object().getRef(), hook.manifest(), claim, cause());
      } else if (!rendered) {
        drop(hook, tables.step.now());
      }
    }
  }

  /**
   * Has the object pruned. A Secret stays, as under Helm: a chart makes it a hook so that its
   * values outlast the release, like the volumes that need them.
   */
  void drop(Claimed hook, long since) {
    if (hook.claim().getHandover() == Handover.None
        && TrackedObjects.isSecret(hook.object().getRef())
        && hook.is(HelmHook::lasts)
        && !hook.manifests()
            .require(hook.id())
            .at("/metadata/annotations")
            .has(WellKnownKeys.PRUNE)) {
      tables.note(ReconcileReason.HelmHookSecretKept.with(), hook.object());
      inventory.abandon(hook.id(), plugin, cause());
    } else {
      inventory.drop(hook.id(), plugin, cause(), since);
    }
  }

  void abandon(Claimed hook) {
    inventory.abandon(hook.id(), plugin, cause());
  }

  /**
   * Gives what a Helm hook has left to the plugin that takes the release over, even if the chart no
   * longer has that hook.
   */
  void passTo(String successor, Claimed hook) {
    TrackedObject object = hook.object();
    Assignment assignment = tables.assignments.get(successor);
    if (assignment != null && Claims.of(object, successor).isEmpty()) {
      inventory.claim(
          object.getRef(),
          hook.manifest(),
          PluginClaim.newBuilder(hook.claim())
              .setPlugin(successor)
              .setCreated(assignment.getCreated())
              .setHelmHook(HelmHookRole.Sought)
              .build(),
          WriteCause.of(tables.installation(successor)));
    }
  }

  /**
   * The role for an object that is to be healed from now on. One that changed while it was not
   * healed is read anew, and kept as it is.
   */
  private static HelmHookRole healing(Claimed hook) {
    TrackedObject object = hook.object();
    Applied applied = object.getApplied();
    boolean unchanged =
        applied != null
            && applied.getDesired().startsWith(hook.claim().getHash())
            && (!TrackedObjects.exists(object)
                || requireNonNull(object.getLive())
                    .getFingerprint()
                    .equals(applied.getFingerprint()));
    return hook.role() == HelmHookRole.Lasting || unchanged
        ? HelmHookRole.Lasting
        : HelmHookRole.Sought;
  }

  private static PluginClaim.Builder claim(RenderedHelmHook hook, HelmHookRole role) {
    return PluginClaim.newBuilder(requireNonNull(hook.getClaim()))
        .setHelmHook(role)
        .setRelease(hook.getRelease())
        .setHelmHookKey(hook.getKey());
  }

  private WriteCause cause() {
    return WriteCause.of(tables.installation(plugin));
  }
}
