package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.render.Rendering;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Tells which of a plugin's Helm releases are due for hooks. A release is installed if the cluster
 * has none of its objects, upgraded or rolled back when its stamp changes, and deleted when the
 * plugin lets go of it. {@link FoundReleases} judges one that is found in place.
 */
record Releases(Member member, Inventory inventory, String plugin) {
  /**
   * Takes in a render, before its objects are claimed.
   *
   * @param prune false if the objects that the render lacks are left behind
   * @return the objects that are hooks as well
   */
  Set<String> register(Assignment assignment, PluginSpec spec, Rendering rendering, boolean prune) {
    Map<String, String> parts = hashesOfParts(assignment);
    List<ReleaseState> known = states().all();
    UnadoptedReleases unadopted = new UnadoptedReleases(member, inventory, plugin);
    unadopted.noteAdopted();
    Set<String> givenBack =
        prune ? unadopted.giveBack(unadopted.lostBy(assignment, spec)) : Set.of();
    Set<String> both = table().replace(parts.keySet(), assignment, spec, rendering);
    for (ReleaseState release : known) {
      if (!parts.containsKey(release.getName())) {
        if (prune) {
          leave(release, givenBack, member.step.now());
        } else {
          states().remove(release);
        }
      }
    }
    parts.forEach(
        (name, hash) -> {
          String stamp =
              assignment.getReleases().stream()
                  .filter(each -> each.getName().equals(name))
                  .map(HelmRelease::getStamp)
                  .findFirst()
                  .orElse(hash);
          ReleaseState release = states().find(name).orElseGet(() -> states().add(name));
          if (ReleaseStates.isLeaving(release)) {
            new Uninstalls(member, inventory, plugin).cancel(release);
          }
          // The stamps of 0.1.0 are these hashes.
          release.setStamp(release.getStamp().equals(hash) ? stamp : release.getStamp());
          release.setFinished(release.getFinished().equals(hash) ? stamp : release.getFinished());
          move(release, requireNonNullElse(spec.namespace(), "default"));
          plan(release, stamp);
          objects().update(release, spec);
        });
    installation().setRollback(false);
    letGoOfStrays(member.step.now());
    return both;
  }

  /** The plugin leaves the cluster. Call it before its objects are released. */
  void withdraw(long since) {
    Set<String> givenBack = new UnadoptedReleases(member, inventory, plugin).giveBack(name -> true);
    states().all().forEach(release -> leave(release, givenBack, since));
    letGoOfStrays(since);
  }

  /** A release that goes back to Helm runs no delete hook, and its hooks' objects become strays. */
  private void leave(ReleaseState release, Set<String> givenBack, long since) {
    if (givenBack.contains(release.getName())) {
      objects().stop(release, HookRole.Ended);
      states().remove(release);
    } else {
      new Uninstalls(member, inventory, plugin).begin(release, since);
    }
  }

  /** Whether the object is a hook's, and stays in the inventory until its release has gone. */
  boolean retains(String id) {
    return objects().find(id).isPresent();
  }

  void forget() {
    states().all().forEach(states()::remove);
  }

  /**
   * What is known of the hooks' runs no longer holds: the cluster is another, or the store is old.
   * The next render looks at the cluster, and finds each release in place or installs it.
   */
  void forgetHistory() {
    for (ReleaseState release : states().all()) {
      Set<String> rendered =
          table().of(release).stream()
              .map(hook -> Identity.of(hook.getRef()))
              .collect(Collectors.toSet());
      for (HookObjects.Claimed hook : objects().of(release)) {
        if (ReleaseStates.isLeaving(release)) {
          objects().letGo(hook, member.step.now());
        } else if (hook.role() != HookRole.Lasting || rendered.contains(hook.id())) {
          inventory.abandon(hook.id(), plugin, Impulse.of(installation()));
        }
      }
    }
    forget();
  }

  /** Settles which hooks the release needs, and returns whether that is known. */
  boolean probe(ReleaseState release) {
    if (!release.getInstalled() && release.getOperation() == null) {
      List<TrackedObject> witnesses = witnesses(release);
      if (witnesses.stream().anyMatch(object -> object.getLive() == null)) {
        return false;
      }
      if (witnesses.stream().anyMatch(HookRoles::exists)) {
        return new FoundReleases(member, inventory, plugin).judge(release, witnesses);
      }
    }
    if (!release.getInstalled()) {
      release.setOperation(ReleaseStates.INSTALL);
    } else if (!ReleaseStates.INSTALL.equals(release.getOperation())) {
      release.setOperation(release.getRollback() ? ReleaseStates.ROLLBACK : ReleaseStates.UPGRADE);
    }
    release.setFinished("");
    objects().deleteLeftovers(release, release.getRollback());
    return true;
  }

  /** The release is as its stamp has it. */
  static void finish(ReleaseState release) {
    release.setInstalled(true);
    release.setFinished(release.getStamp());
    release.setPhase(null);
    release.setOperation(null);
    release.setFound(false);
    release.setRefused(false);
    release.setRollback(false);
    release.setDone(List.of());
  }

  /** The objects of the release that are no hooks, and no Namespaces or CRDs. */
  List<TrackedObject> objectsOf(ReleaseState release) {
    return inventory.objectsOf(plugin).stream()
        .map(member.objects::require)
        .filter(
            object ->
                Claims.of(object, plugin)
                    .filter(
                        claim ->
                            Claims.isLive(claim)
                                && claim.getHook() == HookRole.None
                                && release.getName().equals(claim.getRelease()))
                    .isPresent())
        .toList();
  }

  /** Leaves a run alone that is for the same stamp. */
  private void plan(ReleaseState release, String stamp) {
    ChartPhase before = release.getPhase();
    List<ChartHook> hooks = table().ofChanges(release);
    boolean changed = !stamp.equals(release.getStamp());
    release.setStamp(stamp);
    if (changed) {
      objects().stop(release, HookRole.Ended);
      release.setDone(List.of());
      release.setRollback(false);
      if (release.getFound() && !release.getInstalled() && release.getOperation() != null) {
        // Its upgrade has changed nothing yet, so it is judged anew.
        release.setOperation(null);
        objects().deleteLeftovers(release, installation().getRollback());
      }
    }
    boolean wasRefused = release.getRefused();
    release.setRefused(false);
    if (stamp.equals(release.getFinished())) {
      finish(release);
    } else if (changed || before == null || before == ChartPhase.Probing) {
      release.setPhase(ChartPhase.Probing);
      release.setRollback(release.getRollback() || installation().getRollback());
      if (hooks.isEmpty() && installation().getPaused() == null) {
        objects().deleteLeftovers(release, release.getRollback());
        finish(release);
      } else if (!release.getSearched()) {
        release.setSearched(true);
        hooks.stream()
            .filter(
                hook -> HookTable.marks(hook).filter(marks -> marks.prefix() == null).isPresent())
            .forEach(hook -> objects().add(hook, HookRole.Sought));
      }
    } else {
      new ChartHooks(member, inventory, plugin).rendered(release);
    }
    if (wasRefused || (before != null && before != release.getPhase())) {
      // Claims that this render does not change are not reviewed by it.
      inventory.objectsOf(plugin).forEach(inventory::reviewIfTracked);
    }
  }

  /** In another namespace it is another release. */
  private void move(ReleaseState release, String namespace) {
    if (release.getNamespace() != null && !release.getNamespace().equals(namespace)) {
      objects().stop(release, HookRole.Ended);
      objects().of(release).forEach(hook -> objects().letGo(hook, member.step.now()));
      release.setOperation(
          release.getInstalled() || ReleaseStates.INSTALL.equals(release.getOperation())
              ? ReleaseStates.INSTALL
              : null);
      release.setSearched(false);
      release.setAdopted(false);
      release.setFound(false);
      release.setStamp("");
      release.setFinished("");
    }
    release.setNamespace(namespace);
  }

  /** The hooks' objects of releases that are not known, after a loss. */
  private void letGoOfStrays(long since) {
    objects()
        .all()
        .filter(hook -> states().find(hook.claim().getRelease()).isEmpty())
        .forEach(hook -> objects().letGo(hook, since));
  }

  /**
   * The objects that tell whether a release is installed. Those that outlast it do so only if it
   * has no others.
   */
  private List<TrackedObject> witnesses(ReleaseState release) {
    List<TrackedObject> all = objectsOf(release);
    List<TrackedObject> pruned =
        all.stream().filter(object -> Claims.of(object, plugin).orElseThrow().getPrune()).toList();
    if (!all.isEmpty()) {
      return pruned.isEmpty() ? all : pruned;
    }
    return objects().of(release).stream()
        .filter(hook -> hook.claim().getPrune() && !HookRoles.isSecret(hook.object().getRef()))
        .map(HookObjects.Claimed::object)
        .toList();
  }

  private static Map<String, String> hashesOfParts(Assignment assignment) {
    Map<String, String> hashes = new LinkedHashMap<>();
    assignment.getContent().stream()
        .filter(part -> part.getRelease() != null)
        .forEach(
            part ->
                hashes.merge(
                    part.getRelease(), part.getHash(), (first, next) -> Sha256.of(first + next)));
    return hashes;
  }

  private Installation installation() {
    return member.installations.require(plugin);
  }

  private ReleaseStates states() {
    return new ReleaseStates(member, plugin);
  }

  private HookTable table() {
    return new HookTable(member, plugin);
  }

  private HookObjects objects() {
    return new HookObjects(member, inventory, plugin);
  }
}
