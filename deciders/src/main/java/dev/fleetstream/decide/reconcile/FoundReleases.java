package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RunningHook;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/**
 * Judges a release that is found in place: after an adoption, a rename or the loss of Kafka's data.
 * It is upgraded if applying would change one of its objects, and else runs no hook.
 */
record FoundReleases(Member member, Inventory inventory, String plugin) {
  /**
   * Gives the release an operation if it needs one, and returns whether that is known. It is not
   * while an object is refused, as what ends the refusal may make it an upgrade.
   */
  boolean judge(ReleaseState release, List<TrackedObject> witnesses) {
    if (!release.getFound()) {
      release.setFound(true);
      if (witnesses.stream().anyMatch(each -> HookRoles.exists(each) && !Need.isForeign(each))) {
        restoreInstallHooks(release);
      }
    }
    Set<Effect> effects =
        new Releases(member, inventory, plugin)
            .objectsOf(release).stream()
                .map(object -> Effect.of(object, Claims.of(object, plugin).orElseThrow()))
                .collect(Collectors.toSet());
    if (effects.contains(Effect.REFUSED) && !release.getRefused()) {
      release.setRefused(true);
      inventory.objectsOf(plugin).forEach(inventory::reviewIfTracked);
    }
    if (effects.contains(Effect.REFUSED) || effects.contains(Effect.UNKNOWN)) {
      return false;
    }
    if (effects.contains(Effect.CHANGE)) {
      release.setOperation(release.getRollback() ? ReleaseStates.ROLLBACK : ReleaseStates.UPGRADE);
      if (release.getRollback() || !resumeUpgrade(release)) {
        objects().deleteLeftovers(release, release.getRollback());
      }
    }
    return true;
  }

  /**
   * Fleetstream installed the release, so what these hooks made has been deleted while nobody
   * watched.
   */
  private void restoreInstallHooks(ReleaseState release) {
    table().ofChanges(release).stream()
        .filter(
            hook ->
                HookTable.marks(hook)
                    .filter(marks -> marks.lasts() && marks.runsOn(ReleaseStates.INSTALL))
                    .isPresent())
        .forEach(hook -> objects().add(hook, HookRole.Lasting));
  }

  /**
   * Kafka's data may have been lost during an upgrade. A pre-upgrade Job that has not succeeded
   * then still holds the objects back.
   */
  private boolean resumeUpgrade(ReleaseState release) {
    String event = "pre-" + ReleaseStates.UPGRADE;
    List<ChartHook> hooks =
        table().of(release).stream().filter(hook -> hook.getEvents().contains(event)).toList();
    for (int i = 0; i < hooks.size(); i++) {
      ChartHook hook = hooks.get(i);
      HookObjects.Claimed found = objects().find(Identity.of(hook.getRef())).orElse(null);
      if (found != null
          && found.role() == HookRole.Ended
          && found.claim().getHookEvent().isEmpty()
          && !Need.isForeign(found.object())
          && Health.ofHook(objects().live(found)).isPresent()) {
        release.setInstalled(true);

        release.setDone(hooks.subList(0, i).stream().map(ChartHook::getKey).toList());
        release.setRunning(
            new RunningHook(
                hook.getKey(),
                hook.getRef(),
                found.claim().getHash(),
                Installer.renderedRevision(member.installations.require(plugin)),
                member.step.now(),
                null,
                false));
        objects().resume(found, event);
        return true;
      }
    }
    return false;
  }

  private HookTable table() {
    return new HookTable(member, plugin);
  }

  private HookObjects objects() {
    return new HookObjects(member, inventory, plugin);
  }
}
