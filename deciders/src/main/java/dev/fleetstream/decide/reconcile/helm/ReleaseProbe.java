package dev.fleetstream.decide.reconcile.helm;

import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.reconcile.judge.ApplyEffect;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Finds out which operation a release needs. It is installed if the cluster has none of its
 * objects. One that is there already, after an adoption, a rename or the loss of Kafka's data, is
 * upgraded if applying would change one of its objects, and else runs no Helm hook.
 */
record ReleaseProbe(
    ClusterTables tables,
    ReleaseStates states,
    HelmHookTable table,
    HelmHookObjects objects,
    String plugin) {
  /** Gives the release an operation if it needs one, and returns whether that is known. */
  boolean probe(ReleaseState release) {
    if (!release.getInstalled() && release.getOperation() == null) {
      List<TrackedObject> evidence = evidence(release);
      if (evidence.stream().anyMatch(object -> object.getLive() == null)) {
        return false;
      }
      if (evidence.stream().anyMatch(TrackedObjects::exists)) {
        return compare(release, evidence);
      }
    }
    if (!release.getInstalled()) {
      release.setOperation(HelmStates.INSTALL);
    } else if (!HelmStates.INSTALL.equals(release.getOperation())) {
      release.setOperation(change(release));
    }
    release.setFinished("");
    objects.deleteLeftovers(release, release.getRollback());
    return true;
  }

  /**
   * The answer is not known while an object is refused, as what ends the refusal may make it an
   * upgrade.
   */
  private boolean compare(ReleaseState release, List<TrackedObject> evidence) {
    if (!release.getFound()) {
      release.setFound(true);
      if (evidence.stream()
          .anyMatch(each -> TrackedObjects.exists(each) && !TrackedObjects.isForeign(each))) {
        restoreInstallHooks(release);
      }
    }
    Set<ApplyEffect> effects =
        states.objectsOf(release).stream()
            .map(object -> ApplyEffect.of(object, Claims.of(object, plugin).orElseThrow()))
            .collect(Collectors.toSet());
    if (effects.contains(ApplyEffect.REFUSED) && !release.getRefused()) {
      release.setRefused(true);
      states.markObjectsDirty();
    }
    if (effects.contains(ApplyEffect.REFUSED) || effects.contains(ApplyEffect.UNKNOWN)) {
      return false;
    }
    if (effects.contains(ApplyEffect.CHANGE)) {
      release.setOperation(change(release));
      if (release.getRollback() || !resumeUpgrade(release)) {
        objects.deleteLeftovers(release, release.getRollback());
      }
    }
    return true;
  }

  /**
   * The objects that tell whether a release is installed. Those that outlast it do so only if it
   * has no others.
   */
  private List<TrackedObject> evidence(ReleaseState release) {
    List<TrackedObject> all = states.objectsOf(release);
    List<TrackedObject> pruned =
        all.stream().filter(object -> Claims.of(object, plugin).orElseThrow().getPrune()).toList();
    if (!all.isEmpty()) {
      return pruned.isEmpty() ? all : pruned;
    }
    return objects.of(release).stream()
        .filter(hook -> hook.claim().getPrune() && !TrackedObjects.isSecret(hook.object().getRef()))
        .map(HelmHookObjects.Claimed::object)
        .toList();
  }

  /**
   * Fleetstream installed the release, so a missing object of these Helm hooks was deleted while
   * nobody watched.
   */
  private void restoreInstallHooks(ReleaseState release) {
    table.ofChanges(release).stream()
        .filter(
            hook ->
                HelmHookTable.marks(hook)
                    .filter(marks -> marks.lasts() && marks.runsOn(HelmStates.INSTALL))
                    .isPresent())
        .forEach(hook -> objects.add(hook, HelmHookRole.Lasting));
  }

  /**
   * Kafka's data may have been lost during an upgrade. A pre-upgrade Job that has not succeeded
   * then still holds the objects back.
   */
  private boolean resumeUpgrade(ReleaseState release) {
    String event = "pre-" + HelmStates.UPGRADE;
    List<RenderedHelmHook> hooks =
        table.of(release).stream().filter(hook -> hook.getEvents().contains(event)).toList();
    for (int i = 0; i < hooks.size(); i++) {
      RenderedHelmHook hook = hooks.get(i);
      HelmHookObjects.Claimed found = objects.find(Identity.of(hook.getRef())).orElse(null);
      if (found != null
          && found.role() == HelmHookRole.Ended
          && found.claim().getHelmHookEvent().isEmpty()
          && !TrackedObjects.isForeign(found.object())
          && Health.ofHelmHook(objects.live(found)).isPresent()) {
        release.setInstalled(true);
        release.setDone(hooks.subList(0, i).stream().map(RenderedHelmHook::getKey).toList());
        release.setRunning(
            HelmHookRunner.running(tables, plugin, hook, hook.getRef(), found.claim().getHash()));
        objects.resume(found, event);
        return true;
      }
    }
    return false;
  }

  private static String change(ReleaseState release) {
    return release.getRollback() ? HelmStates.ROLLBACK : HelmStates.UPGRADE;
  }
}
