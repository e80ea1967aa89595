package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.HelmRelease;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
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
 * Takes in a plugin's assignments and renders, and notes which of its Helm releases are due for
 * Helm hooks: one whose stamp has changed, and one that the plugin has dropped.
 */
public record ReleasePlanner(
    ClusterTables tables,
    ReleaseStates states,
    HelmHookTable table,
    HelmHookObjects objects,
    HelmHookRunner runs,
    UnadoptedReleases unadopted,
    Uninstalls uninstalls,
    String plugin) {
  /** Call it before the installation takes the assignment's revision. */
  void assigned(Assignment assignment, boolean sameRevision) {
    if (assignment.getRecoveredAt() >= assignment.getRevision()) {
      // Its Helm hooks ran after this store's time.
      forgetHistory();
    }
    states
        .state()
        .setRollback(
            assignment.getOccasion() == Action.Rollback
                || (states.state().getRollback() && sameRevision));
  }

  /**
   * Takes in a render, before its objects are claimed.
   *
   * @param prune false if the objects that the render lacks are left behind
   * @return the objects that are hooks as well
   */
  public Set<String> register(
      Assignment assignment, PluginSpec spec, Rendering rendering, boolean prune) {
    Map<String, String> parts = hashesOfParts(assignment);
    List<ReleaseState> known = states.all();

    unadopted.noteAdopted();
    Set<String> givenBack =
        prune ? unadopted.giveBack(unadopted.lostBy(assignment, spec)) : Set.of();
    Set<String> both = table.replace(parts.keySet(), assignment, spec, rendering);
    for (ReleaseState release : known) {
      if (!parts.containsKey(release.getName())) {
        if (prune) {
          leave(release, givenBack, tables.step.now());
        } else {
          states.remove(release);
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
          ReleaseState release = states.find(name).orElseGet(() -> states.add(name));
          if (HelmStates.isLeaving(release)) {
            uninstalls.cancel(release);
          }
          // The stamps of 0.1.0 are these hashes.
          release.setStamp(release.getStamp().equals(hash) ? stamp : release.getStamp());
          release.setFinished(release.getFinished().equals(hash) ? stamp : release.getFinished());
          move(release, requireNonNullElse(spec.namespace(), "default"));
          plan(release, stamp);
          objects.update(release, spec);
        });
    states.state().setRollback(false);
    dropHooksOfUnknownReleases(tables.step.now());
    return both;
  }

  /** The plugin leaves the cluster. Call it before its objects are dropped. */
  public void withdraw(long since) {
    Set<String> givenBack = unadopted.giveBack(name -> true);
    states.all().forEach(release -> leave(release, givenBack, since));
    dropHooksOfUnknownReleases(since);
  }

  /**
   * A release that goes back to Helm runs no delete hook. The objects of its Helm hooks are dropped
   * afterwards.
   */
  private void leave(ReleaseState release, Set<String> givenBack, long since) {
    if (givenBack.contains(release.getName())) {
      objects.stop(release, HelmHookRole.Ended);
      states.remove(release);
    } else {
      uninstalls.begin(release, since);
    }
  }

  /** Whether the object is a hook's, and stays in the inventory until its release has gone. */
  public boolean retains(String id) {
    return objects.find(id).isPresent();
  }

  public void forget() {
    states.all().forEach(states::remove);
  }

  /**
   * What is known of the hooks' runs no longer holds: the cluster is another, or the store is old.
   * The next render looks at the cluster, and finds each release in place or installs it.
   */
  public void forgetHistory() {
    for (ReleaseState release : states.all()) {
      Set<String> rendered =
          table.of(release).stream()
              .map(hook -> Identity.of(hook.getRef()))
              .collect(Collectors.toSet());
      for (HelmHookObjects.Claimed hook : objects.of(release)) {
        if (HelmStates.isLeaving(release)) {
          objects.drop(hook, tables.step.now());
        } else if (hook.role() != HelmHookRole.Lasting || rendered.contains(hook.id())) {
          objects.abandon(hook);
        }
      }
    }
    forget();
  }

  /** Leaves a run alone that is for the same stamp. */
  private void plan(ReleaseState release, String stamp) {
    HelmPhase before = release.getPhase();
    List<RenderedHelmHook> hooks = table.ofChanges(release);
    boolean changed = !stamp.equals(release.getStamp());
    release.setStamp(stamp);
    if (changed) {
      objects.stop(release, HelmHookRole.Ended);
      release.setDone(List.of());
      release.setRollback(false);
      if (release.getFound() && !release.getInstalled() && release.getOperation() != null) {
        // Its upgrade has changed nothing yet, so it is judged anew.
        release.setOperation(null);
        objects.deleteLeftovers(release, states.state().getRollback());
      }
    }
    boolean wasRefused = release.getRefused();
    release.setRefused(false);
    if (stamp.equals(release.getFinished())) {
      ReleaseStates.finish(release);
    } else if (changed || before == null || before == HelmPhase.Probing) {
      release.setPhase(HelmPhase.Probing);
      release.setRollback(release.getRollback() || states.state().getRollback());
      if (hooks.isEmpty() && !tables.isPaused(plugin)) {
        objects.deleteLeftovers(release, release.getRollback());
        ReleaseStates.finish(release);
      } else if (!release.getSearched()) {
        release.setSearched(true);
        hooks.stream()
            .filter(
                hook ->
                    HelmHookTable.marks(hook).filter(marks -> marks.prefix() == null).isPresent())
            .forEach(hook -> objects.add(hook, HelmHookRole.Sought));
      }
    } else {
      runs.rendered(release);
    }
    if (wasRefused || (before != null && before != release.getPhase())) {
      // Claims that this render does not change are not marked dirty by it.
      states.markObjectsDirty();
    }
  }

  /** In another namespace it is another release. */
  private void move(ReleaseState release, String namespace) {
    if (release.getNamespace() != null && !release.getNamespace().equals(namespace)) {
      objects.stop(release, HelmHookRole.Ended);
      objects.of(release).forEach(hook -> objects.drop(hook, tables.step.now()));
      release.setOperation(
          release.getInstalled() || HelmStates.INSTALL.equals(release.getOperation())
              ? HelmStates.INSTALL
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
  private void dropHooksOfUnknownReleases(long since) {
    objects
        .all()
        .filter(hook -> states.find(hook.claim().getRelease()).isEmpty())
        .forEach(hook -> objects.drop(hook, since));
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
}
