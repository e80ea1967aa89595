package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RunningHook;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Finding;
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
record HookObjects(Member member, Inventory inventory, String plugin) {
  /** The object of a hook, with the plugin's claim on it. */
  record Claimed(TrackedObject object, PluginClaim claim, String manifest) {
    String id() {
      return Identity.of(object.getRef());
    }

    HookRole role() {
      return claim.getHook();
    }

    boolean is(Predicate<HelmHook> test) {
      HelmHook marks = HelmHook.of(Json.parse(manifest));
      return marks != null && test.test(marks);
    }
  }

  Optional<Claimed> find(String id) {
    TrackedObject object = member.objects.get(id);
    return object == null
        ? Optional.empty()
        : Claims.of(object, plugin)
            .filter(claim -> Claims.isLive(claim) && claim.getHook() != HookRole.None)
            .map(
                claim ->
                    new Claimed(
                        object, claim, member.manifests.under(plugin).require(id).getValue()));
  }

  List<Claimed> of(ReleaseState release) {
    return all().filter(hook -> release.getName().equals(hook.claim().getRelease())).toList();
  }

  Stream<Claimed> all() {
    return inventory.objectsOf(plugin).stream().flatMap(id -> find(id).stream()).toList().stream();
  }

  /** Empty if it does not exist. */
  JsonNode live(Claimed hook) {
    Text text = member.live.get(hook.id());
    return text == null ? Json.object() : Json.parse(text.getValue());
  }

  /** Awaits an object that was found, as though this store had started it. */
  void resume(Claimed hook, String event) {
    PluginClaim claim =
        PluginClaim.newBuilder(hook.claim())
            .setHook(HookRole.Running)
            .setHookEvent(event)
            .setHash(requireNonNull(hook.object().getLive()).getHash())
            .build();
    inventory.claim(hook.object().getRef(), hook.manifest(), claim, impulse());
  }

  /** Has the hook's object made anew, and returns it. */
  ObjectRef start(ChartHook hook, ReleaseState release) {
    String event = ReleaseStates.event(release);
    HelmHook marks = HookTable.marks(hook).orElseThrow();
    PluginClaim claim = claim(hook, HookRole.Running);
    String run =
        String.join(
            " ",
            claim.getHash(),
            hook.getKey(),
            event,
            "" + member.step.position().getOffset(),
            "" + member.step.now());
    claim.setHash(Sha256.of(run).substring(0, 32));
    claim.setHookEvent(event);
    // Helm 3 fails on a Job or Pod that no policy has deleted, and Helm 4 takes its old result.
    claim.setHookInPlace(!marks.deletedBeforeCreation() && !marks.task());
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
                  earlier.claim().getHookKey().equals(hook.getKey())
                      && marks.deletedBeforeCreation())
          .forEach(earlier -> become(earlier, HookRole.Spent));
    }
    inventory.claim(ref, manifest, claim, impulse());
    return ref;
  }

  /** Claims the hook's object as it was rendered, unless the plugin has a hook's claim on it. */
  void add(ChartHook hook, HookRole role) {
    if (find(Identity.of(hook.getRef())).isEmpty()) {
      inventory.claim(
          hook.getRef(), requireNonNull(hook.getManifest()), claim(hook, role), impulse());
    }
  }

  void become(Claimed hook, HookRole role) {
    inventory.claim(
        hook.object().getRef(),
        hook.manifest(),
        PluginClaim.newBuilder(hook.claim()).setHook(role).build(),
        impulse());
  }

  /** Ends the run of the hook that the release waits for, whatever has come of it. */
  void stop(ReleaseState release, HookRole role) {
    RunningHook running = release.getRunning();
    if (running != null) {
      find(Identity.of(running.getRef()))
          .filter(hook -> hook.role() != HookRole.Spent)
          .ifPresent(
              hook ->
                  become(
                      hook,
                      role == HookRole.Spent && hook.is(HelmHook::lasts) ? HookRole.Ended : role));
      release.setRunning(null);
    }
  }

  /** Deletes those of the present phase that have succeeded, if that is their policy. */
  void deleteSucceeded(ReleaseState release) {
    of(release).stream()
        .filter(
            hook ->
                release.getDone().contains(hook.claim().getHookKey())
                    && hook.is(HelmHook::deletedOnSuccess))
        .forEach(hook -> become(hook, HookRole.Spent));
  }

  /**
   * Deletes what an earlier attempt has left: what failed, and for a rollback what it did not
   * finish.
   */
  void deleteLeftovers(ReleaseState release, boolean rollback) {
    for (Claimed hook : of(release)) {
      JsonNode live = live(hook);
      if (hook.role() == HookRole.Ended
          && (Health.hasFailed(live)
              || (rollback
                  && (Health.ofHook(live).isPresent() || hook.is(HelmHook::deletedOnSuccess))))) {
        become(hook, HookRole.Spent);
      }
    }
  }

  /** Drops the claims whose cleanup is over. */
  void dropSpent() {
    int count = Slot.SPENT.countIn(member.installations.require(plugin));
    if (count > 0) {
      inventory
          .objectsIn(plugin, Slot.SPENT, count)
          .forEach(id -> inventory.abandon(id, plugin, impulse()));
    }
  }

  /**
   * Brings the claims into line with a render. Helm leaves the object of a hook that the chart no
   * longer has, and many charts render one only for an install, or while lookup does not find it.
   */
  void update(ReleaseState release, PluginSpec spec) {
    Set<String> keys = new HashSet<>();
    new HookTable(member, plugin)
        .ofChanges(release)
        .forEach(hook -> keys.addAll(List.of(hook.getKey(), Identity.of(hook.getRef()))));
    for (Claimed hook : of(release)) {
      boolean rendered = keys.contains(hook.id()) || keys.contains(hook.claim().getHookKey());
      boolean awaited =
          release.getRunning() != null
              && Identity.of(release.getRunning().getRef()).equals(hook.id());
      if (awaited || (hook.role() != HookRole.Lasting && hook.role() != HookRole.Ended)) {
        continue;
      }
      if (hook.is(HelmHook::lasts)) {
        boolean healed =
            rendered
                || HookRoles.isSecret(hook.object().getRef())
                || !hook.is(marks -> marks.runsOn(ReleaseStates.UPGRADE));
        PluginClaim claim =
            PluginClaim.newBuilder(hook.claim())
                .setHook(healed ? healing(hook) : HookRole.Ended)
                .setTolerance(Tolerances.of(spec.drift(), hook.object().getRef()))
                .build();
        inventory.claim(hook.object().getRef(), hook.manifest(), claim, impulse());
      } else if (!rendered) {
        letGo(hook, member.step.now());
      }
    }
  }

  /**
   * Has the object pruned. A Secret stays, as under Helm: a chart makes it a hook so that its
   * values outlast the release, like the volumes that need them.
   */
  void letGo(Claimed hook, long since) {
    if (hook.claim().getHandover() == Handover.None
        && HookRoles.isSecret(hook.object().getRef())
        && hook.is(HelmHook::lasts)
        && !Json.parse(hook.manifest()).at("/metadata/annotations").has(WellKnownKeys.PRUNE)) {
      member.note(Finding.Kept, "it is the Secret of a Helm hook", hook.object());
      inventory.abandon(hook.id(), plugin, impulse());
    } else {
      inventory.release(hook.id(), plugin, impulse(), since);
    }
  }

  /**
   * Takes over what the hooks of a release have left under another plugin, even those that the
   * chart no longer has.
   */
  void inherit(Claimed hook) {
    TrackedObject object = hook.object();
    Assignment assignment = member.assignments.get(plugin);
    if (assignment != null && Claims.of(object, plugin).isEmpty()) {
      inventory.claim(
          object.getRef(),
          hook.manifest(),
          PluginClaim.newBuilder(hook.claim())
              .setPlugin(plugin)
              .setCreated(assignment.getCreated())
              .setHook(HookRole.Sought)
              .setSlots(List.of())
              .build(),
          impulse());
    }
  }

  /** What changed while it was not healed is looked at anew, and kept. */
  private static HookRole healing(Claimed hook) {
    TrackedObject object = hook.object();
    Applied applied = object.getApplied();
    boolean unchanged =
        applied != null
            && applied.getDesired().startsWith(hook.claim().getHash())
            && (!HookRoles.exists(object)
                || requireNonNull(object.getLive())
                    .getFingerprint()
                    .equals(applied.getFingerprint()));
    return hook.role() == HookRole.Lasting || unchanged ? HookRole.Lasting : HookRole.Sought;
  }

  private static PluginClaim claim(ChartHook hook, HookRole role) {
    return PluginClaim.newBuilder(requireNonNull(hook.getClaim()))
        .setHook(role)
        .setRelease(hook.getRelease())
        .setHookKey(hook.getKey())
        .build();
  }

  private Impulse impulse() {
    return Impulse.of(member.installations.require(plugin));
  }
}
