package dev.fleetstream.decide.reconcile.state.targets;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PodEviction;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.Pods;
import dev.fleetstream.decide.reconcile.compose.HookRegistry;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.ReconcileTimer;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.objects.ObjectRefs;
import java.util.Optional;

/**
 * Evicts the Pods that lack a plugin's patch, each once the last one's replacement is ready and has
 * it.
 */
public record PodEvictions(ClusterTables tables, HookRegistry registry, HookTargets targets) {

  /** API servers take up a new admission policy a moment after it is written. */
  private static final long POLICY_LAG_MILLIS = 5_000;

  /** What the plugin is waiting for; empty if no Pod is being replaced. */
  public Optional<String> awaited(String plugin) {
    PodEviction eviction = tables.installation(plugin).getEvictions().getCurrent();
    if (eviction == null) {
      return Optional.empty();
    }
    String pod = "Pod " + eviction.getPod().replaceFirst("^/Pod/v1/", "");
    if (isStillThere(eviction)) {
      return Optional.of("replacing " + pod);
    }
    return Optional.of(
        successor(eviction)
            .map(
                next ->
                    "waiting for %s, which replaces %s, to be ready and patched"
                        .formatted(ObjectRefs.describe(next.getRef()), pod))
            .orElse(
                "waiting for its controller to replace "
                    + pod
                    + ". If it never will, set replacePods to Never and back"));
  }

  /** Why replacing has come to a halt; empty if it has not. */
  public Optional<String> failure(String plugin) {
    return Optional.ofNullable(tables.installation(plugin).getEvictions().getCurrent())
        .filter(eviction -> !isStillThere(eviction))
        .flatMap(this::successor)
        .filter(next -> lacks(next, plugin))
        .map(
            next ->
                ObjectRefs.describe(next.getRef())
                    + " was created without the patch, so no further Pod is evicted. Check that the hook fits that Pod, then delete it");
  }

  /** Evicts the plugin's next Pod, if it is time. */
  public void advance(String plugin) {
    Installation installation = tables.installations.require(plugin);
    PodEviction current = installation.getEvictions().getCurrent();
    if (current == null && ObjectCondition.EVICTABLE.countIn(installation) == 0) {
      installation.getEvictions().setSteadySince(0);
      return;
    }
    String hooks =
        registry.of(plugin).stream()
            .filter(ActiveHook::replacesPods)
            .map(hook -> hook.bound().admissionMark())
            .collect(joining(","));
    if (current != null && (hooks.isEmpty() || isOver(plugin, current))) {
      installation.getEvictions().setCurrent(null);
      current = null;
    }
    if (!isSteady(plugin, installation)) {
      return;
    }
    if (current == null) {
      tables
          .conditions
          .objectsWith(plugin, ObjectCondition.EVICTABLE, 1)
          .forEach(id -> evict(plugin, installation, tables.targets.require(id), hooks));
    } else if (!current.getHooks().equals(hooks) && !isStillThere(current)) {
      // A replacement that a faulty patch keeps from becoming ready is the first to get the fixed
      // one.
      successor(current)
          .filter(next -> next.getFindings().containsKey(ObjectCondition.EVICTABLE.of(plugin)))
          .ifPresent(next -> evict(plugin, installation, next, hooks));
    }
  }

  private boolean isOver(String plugin, PodEviction eviction) {
    if (isStillThere(eviction)) {
      HookTarget pod = tables.targets.require(eviction.getPod());
      return pod.getWrites().getInFlight() == null
          && !Pods.isOver(tables.lastSeen(pod))
          && !pod.getFindings().containsKey(ObjectCondition.EVICTABLE.of(plugin));
    }
    return successor(eviction)
        .filter(next -> !lacks(next, plugin))
        .map(tables::lastSeen)
        .filter(pod -> !Pods.isOver(pod) && Health.problem(pod).isEmpty())
        .isPresent();
  }

  /** Whether the plugin's admission policies are in force. */
  private boolean isSteady(String plugin, Installation installation) {
    long now = tables.step.now();
    if (Installations.isPaused(installation)
        || installation.getStale()
        || tables.isResyncing(plugin)
        || Installations.holdsBackPruning(installation)
        || ObjectCondition.DRIFTED.countIn(installation) > 0
        || Installations.isApplying(installation)) {
      installation.getEvictions().setSteadySince(0);
      return false;
    }
    if (installation.getEvictions().getSteadySince() == 0) {
      installation.getEvictions().setSteadySince(now);
      tables.step.timers().set(now + POLICY_LAG_MILLIS, ReconcileTimer.JUDGE_PLUGIN, plugin);
    }
    return now >= installation.getEvictions().getSteadySince() + POLICY_LAG_MILLIS;
  }

  private void evict(String plugin, Installation installation, HookTarget pod, String hooks) {
    String controller = Pods.controller(tables.lastSeen(pod)).orElseThrow();
    boolean contended =
        tables.installations.ids().stream()
            .filter(other -> !other.equals(plugin))
            .map(other -> tables.installation(other).getEvictions().getCurrent())
            .anyMatch(other -> other != null && other.getController().equals(controller));
    if (contended || pod.getWrites().getInFlight() != null) {
      tables
          .step
          .timers()
          .set(tables.step.now() + POLICY_LAG_MILLIS, ReconcileTimer.JUDGE_PLUGIN, plugin);
      return;
    }
    installation
        .getEvictions()
        .setCurrent(
            new PodEviction(
                ObjectRole.TARGET.idOf(pod.getRef()),
                requireNonNull(pod.getVersion().getUid()),
                controller,
                tables.step.position().getOffset(),
                hooks,
                null));
    targets.reevaluate(pod, WriteCause.of(installation));
  }

  private boolean isStillThere(PodEviction eviction) {
    HookTarget pod = tables.targets.readOnly().get(eviction.getPod());
    return pod != null && eviction.getUid().equals(pod.getVersion().getUid());
  }

  private Optional<HookTarget> successor(PodEviction eviction) {
    return Optional.ofNullable(eviction.getSuccessor()).map(tables.targets.readOnly()::get);
  }

  private static boolean lacks(HookTarget pod, String plugin) {
    return pod.getFindings().containsKey(ObjectCondition.EVICTABLE.of(plugin));
  }
}
