package dev.fleetstream.decide.reconcile;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.Replacement;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.Pods;
import dev.fleetstream.kube.objects.ObjectRefs;
import java.util.List;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/**
 * Evicts the Pods that lack a plugin's patch, each once the last one's replacement is ready and has
 * it.
 */
record Replacements(Member member, HookBook book, Targets targets) {
  /** A timer: look at a plugin again. */
  static final String NUDGE = "nudge";

  /** API servers take up a new admission policy a moment after it is written. */
  private static final long POLICY_LAG_MILLIS = 5_000;

  /** Notes a Pod that may be the awaited replacement. */
  static void notice(Member member, HookTarget target, JsonNode live) {
    for (HookRun run : target.getRuns()) {
      Replacement awaited = member.installations.require(run.getPlugin()).getReplacement();
      if (awaited != null
          && target.getSince() > awaited.getSince()
          && Pods.isPod(live)
          && !Pods.isOver(live)
          && Pods.controller(live).filter(awaited.getController()::equals).isPresent()) {
        awaited.setSuccessor(Targets.idOf(target.getRef()));
      }
    }
  }

  void advance() {
    for (String plugin : List.copyOf(member.touched)) {
      Installation installation = member.installations.get(plugin);
      if (installation != null) {
        member.attempt(plugin, () -> advance(plugin, installation));
      }
    }
  }

  /** What the plugin is waiting for; empty if no Pod is being replaced. */
  Optional<String> awaited(Installation installation) {
    Replacement replacement = installation.getReplacement();
    if (replacement == null) {
      return Optional.empty();
    }
    String pod = "Pod " + replacement.getPod().replaceFirst("^/Pod/v1/", "");
    if (isStillThere(replacement)) {
      return Optional.of("replacing " + pod);
    }
    return Optional.of(
        successor(replacement)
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
  Optional<String> failure(String plugin, Installation installation) {
    return Optional.ofNullable(installation.getReplacement())
        .filter(replacement -> !isStillThere(replacement))
        .flatMap(this::successor)
        .filter(next -> lacks(next, plugin))
        .map(
            next ->
                ObjectRefs.describe(next.getRef())
                    + " was created without the patch, so no further Pod is evicted. Check that the hook fits that Pod, then delete it");
  }

  private void advance(String plugin, Installation installation) {
    Replacement current = installation.getReplacement();
    if (current == null && Flag.Evictable.countIn(installation) == 0) {
      installation.setSteadySince(0);
      return;
    }
    String hooks =
        book.of(plugin).stream()
            .filter(ActiveHook::replacesPods)
            .map(hook -> hook.bound().birthmark())
            .collect(joining(","));
    if (current != null && (hooks.isEmpty() || isOver(plugin, current))) {
      installation.setReplacement(null);
      current = null;
    }
    if (!isSteady(plugin, installation)) {
      return;
    }
    if (current == null) {
      new Flags(member)
          .objects(plugin, Flag.Evictable, 1)
          .forEach(id -> evict(plugin, installation, member.targets.require(id), hooks));
    } else if (!current.getHooks().equals(hooks) && !isStillThere(current)) {
      // A replacement that a faulty patch keeps from becoming ready is the first to get the mended
      // one.
      successor(current)
          .filter(next -> next.getFindings().containsKey(Flag.Evictable.of(plugin)))
          .ifPresent(next -> evict(plugin, installation, next, hooks));
    }
  }

  private boolean isOver(String plugin, Replacement replacement) {
    if (isStillThere(replacement)) {
      HookTarget pod = member.targets.require(replacement.getPod());
      return pod.getInFlight() == null
          && !Pods.isOver(targets.lastSeen(pod))
          && !pod.getFindings().containsKey(Flag.Evictable.of(plugin));
    }
    return successor(replacement)
        .filter(next -> !lacks(next, plugin))
        .map(targets::lastSeen)
        .filter(pod -> !Pods.isOver(pod) && Health.problem(pod).isEmpty())
        .isPresent();
  }

  /** Whether the plugin's admission policies are in force. */
  private boolean isSteady(String plugin, Installation installation) {
    long now = member.step.now();
    if (installation.getPaused() != null
        || installation.getStale()
        || Sweeps.isUnderWay(member, plugin)
        || Dispatcher.holdsBackPruning(installation)
        || Slot.DRIFTED.countIn(installation) + Slot.unfinished(installation, 0, Rank.FIRST_DELETE)
            > 0) {
      installation.setSteadySince(0);
      return false;
    }
    if (installation.getSteadySince() == 0) {
      installation.setSteadySince(now);
      member.step.timers().set(now + POLICY_LAG_MILLIS, NUDGE, plugin);
    }
    return now >= installation.getSteadySince() + POLICY_LAG_MILLIS;
  }

  private void evict(String plugin, Installation installation, HookTarget pod, String hooks) {
    String controller = Pods.controller(targets.lastSeen(pod)).orElseThrow();
    boolean contended =
        member.installations.ids().stream()
            .filter(other -> !other.equals(plugin))
            .map(other -> member.installations.require(other).getReplacement())
            .anyMatch(other -> other != null && other.getController().equals(controller));
    if (contended || pod.getInFlight() != null) {
      member.step.timers().set(member.step.now() + POLICY_LAG_MILLIS, NUDGE, plugin);
      return;
    }
    installation.setReplacement(
        new Replacement(
            Targets.idOf(pod.getRef()),
            pod.getUid(),
            controller,
            member.step.position().getOffset(),
            hooks,
            null));
    targets.reconsider(pod, Impulse.of(installation));
    targets.review(pod);
  }

  private boolean isStillThere(Replacement replacement) {
    HookTarget pod = member.targets.get(replacement.getPod());
    return pod != null && pod.getUid().equals(replacement.getUid());
  }

  private Optional<HookTarget> successor(Replacement replacement) {
    return Optional.ofNullable(replacement.getSuccessor()).map(member.targets::get);
  }

  private static boolean lacks(HookTarget pod, String plugin) {
    return pod.getFindings().containsKey(Flag.Evictable.of(plugin));
  }
}
