package dev.fleetstream.reconciler.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.ChartRun;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.core.Grace;
import dev.fleetstream.reconciler.core.Table;
import dev.fleetstream.reconciler.render.Identity;
import dev.fleetstream.reconciler.render.Rendering;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.kube.ObjectRefs;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs the hooks of a plugin's Helm releases one at a time, before and after their objects. */
record ChartHooks(Member member, Inventory inventory) {
  /** Holds an object back while its release's first hooks run. Drift is still healed. */
  static Need restrain(Member member, TrackedObject object, Need need) {
    if (!(need instanceof Need.Act act)
        || act.motive() == Need.Motive.DRIFT
        || act.motive() == Need.Motive.EXISTENCE) {
      return need;
    }
    PluginClaim claim =
        Claims.winner(object).filter(winner -> winner.getRelease() != null).orElse(null);
    ChartRun run =
        claim == null ? null : member.installations.require(claim.getPlugin()).getChartRun();
    if (claim == null
        || run == null
        || run.getPhase().compareTo(ChartPhase.Before) > 0
        || !run.getStamps().containsKey(claim.getRelease())
        || member.paused(claim.getPlugin()) != null) {
      return need;
    }
    return run.getPhase() == ChartPhase.Probing && object.getLive() == null
        ? new Need.Act(
            Action.Inspect, "see whether the release is installed", Need.Motive.EXISTENCE)
        : new Need.AwaitHooks();
  }

  /**
   * Takes in a render, before its objects are claimed.
   *
   * @return the objects that are hooks as well. They are simply applied early.
   */
  Set<String> register(Assignment assignment, PluginSpec spec, Rendering rendering) {
    String plugin = assignment.getPlugin();
    Set<String> both =
        rendering.hooks().stream()
            .map(hook -> Identity.of(hook.ref()))
            .collect(Collectors.toCollection(HashSet::new));
    both.retainAll(
        rendering.objects().stream()
            .map(desired -> Identity.of(desired.ref()))
            .collect(Collectors.toSet()));
    List<Rendering.Hook> hooks =
        rendering.hooks().stream()
            .filter(hook -> !both.contains(Identity.of(hook.ref())))
            .sorted(
                Comparator.comparingInt((Rendering.Hook hook) -> hook.marks().weight())
                    .thenComparingInt(
                        hook -> Rank.forApplying(hook.ref(), Rank.isAccountToken(hook.desired())))
                    .thenComparing(hook -> hook.ref().getName()))
            .toList();
    Optional<ChartHook> running = current(plugin);
    hooks(plugin).clear();
    for (int i = 0; i < hooks.size(); i++) {
      Rendering.Hook hook = hooks.get(i);
      Rendering.Desired desired = hook.desired();
      hooks(plugin)
          .put(
              Integer.toString(10_000 + i),
              new ChartHook(
                  hook.ref(),
                  hook.release(),
                  hook.marks().events(),
                  hook.marks().fleeting(),
                  desired == null ? null : desired.manifest(),
                  desired == null ? null : Claims.on(desired, assignment, spec)));
    }
    Installation installation = member.installations.require(plugin);
    ChartRun before = installation.getChartRun();
    new Releases(member, inventory).plan(installation, assignment, hooks);
    if (before != null && before.equals(installation.getChartRun())) {
      current(plugin).ifPresent(hook -> start(plugin, hook, before));
    } else if (before != null) {
      running.ifPresent(hook -> end(plugin, hook));
      reviewAll(plugin);
    }
    return both;
  }

  /**
   * The hooks that have run and that the charts still have. They stay in the inventory, to be
   * deleted with the plugin.
   */
  Set<String> retained(String plugin) {
    return all(plugin)
        .filter(hook -> claim(plugin, hook).isPresent())
        .map(hook -> Identity.of(hook.getRef()))
        .collect(Collectors.toSet());
  }

  void forget(String plugin) {
    hooks(plugin).clear();
    member.installations.require(plugin).setChartRun(null);
    member.installations.require(plugin).getReleases().clear();
  }

  /** Takes a plugin's run as far as it can go. */
  void advance(String plugin) {
    Installation installation = member.installations.get(plugin);
    ChartRun run = installation == null ? null : installation.getChartRun();
    if (installation == null
        || run == null
        || installation.getStale()
        || installation.getPaused() != null) {
      return;
    }
    if (run.getPhase() == ChartPhase.Probing
        && isIdle(installation)
        && new Releases(member, inventory).probe(plugin, installation, run)) {
      enter(ChartPhase.Before, run);
    }
    if (run.getPhase() == ChartPhase.Before && runHooks(plugin, run)) {
      installation.getReleases().putAll(run.getEvents());
      enter(ChartPhase.Applying, run);
      reviewAll(plugin);
    }
    if (run.getPhase() == ChartPhase.Applying
        && isIdle(installation)
        && !Dispatcher.holdsBackPruning(installation)
        && Slot.TERMINATING.countIn(installation) == 0) {
      enter(ChartPhase.After, run);
    }
    if (run.getPhase() == ChartPhase.After && runHooks(plugin, run)) {
      installation.getReleases().putAll(run.getStamps());
      installation.setChartRun(null);
    }
  }

  Optional<String> running(String plugin) {
    return current(plugin).map(hook -> "running " + describe(plugin, hook));
  }

  Optional<String> failure(String plugin) {
    return current(plugin)
        .flatMap(
            hook ->
                Optional.ofNullable(member.objects.require(Identity.of(hook.getRef())).getLive())
                    .filter(
                        live ->
                            live.getFailed()
                                && live.getHash()
                                    .equals(claim(plugin, hook).orElseThrow().getHash()))
                    .map(
                        live ->
                            "%s: %s. Mend the chart, or delete it to have it run again"
                                .formatted(describe(plugin, hook), live.getUnhealthy())));
  }

  /** Returns whether all hooks of the phase have ended well. */
  private boolean runHooks(String plugin, ChartRun run) {
    Optional<ChartHook> current = current(plugin);
    if (current.isPresent()) {
      if (!claim(plugin, current.get()).orElseThrow().getSlots().contains(Slot.HEALTHY.name())) {
        return false;
      }
      end(plugin, current.get());
      run.setRunning(false);
    }
    for (String key : hooks(plugin).idsAfter(run.getCursor(), Integer.MAX_VALUE)) {
      ChartHook hook = hooks(plugin).require(key);
      if (isDue(hook, run)) {
        if (hook.getClaim() != null) {
          run.setCursor(key);
          run.setRunning(true);
          start(plugin, hook, run);
        }
        return false;
      }
    }
    all(plugin)
        .filter(hook -> hook.getFleeting() && isDue(hook, run) && claim(plugin, hook).isPresent())
        .forEach(
            hook ->
                inventory.release(
                    Identity.of(hook.getRef()),
                    plugin,
                    impulse(plugin),
                    member.step.now() - Grace.MILLIS));
    return true;
  }

  private void start(String plugin, ChartHook hook, ChartRun run) {
    if (hook.getClaim() != null) {
      PluginClaim claim =
          PluginClaim.newBuilder(hook.getClaim())
              .setHook(HookRole.Running)
              .setRelease(null)
              .build();
      claim.setHash(Sha256.of(claim.getHash() + run.getSerial() + run.getPhase()).substring(0, 32));

      inventory.claim(hook.getRef(), requireNonNull(hook.getManifest()), claim, impulse(plugin));
    }
  }

  private void end(String plugin, ChartHook hook) {
    claim(plugin, hook)
        .ifPresent(
            claim ->
                inventory.claim(
                    hook.getRef(),
                    member.manifests.under(plugin).require(Identity.of(hook.getRef())).getValue(),
                    PluginClaim.newBuilder(claim).setHook(HookRole.Ended).build(),
                    impulse(plugin)));
  }

  private static void enter(ChartPhase phase, ChartRun run) {
    run.setPhase(phase);
    run.setCursor("");
  }

  private static boolean isIdle(Installation installation) {
    return Slot.unfinished(installation, 0, Rank.FIRST_DELETE) == 0;
  }

  private static boolean isDue(ChartHook hook, ChartRun run) {
    return hook.getEvents().contains(event(hook, run));
  }

  private static String event(ChartHook hook, ChartRun run) {
    return (run.getPhase() == ChartPhase.Before ? "pre-" : "post-")
        + run.getEvents().get(hook.getRelease());
  }

  private String describe(String plugin, ChartHook hook) {
    return "the "
        + event(hook, requireNonNull(member.installations.require(plugin).getChartRun()))
        + " hook "
        + ObjectRefs.describe(hook.getRef());
  }

  private Optional<ChartHook> current(String plugin) {
    return Optional.ofNullable(member.installations.require(plugin).getChartRun())
        .filter(ChartRun::getRunning)
        .map(run -> hooks(plugin).get(run.getCursor()));
  }

  private Optional<PluginClaim> claim(String plugin, ChartHook hook) {
    return Optional.ofNullable(member.objects.get(Identity.of(hook.getRef())))
        .flatMap(object -> Claims.of(object, plugin))
        .filter(claim -> Claims.isLive(claim) && claim.getHook() != HookRole.None);
  }

  private void reviewAll(String plugin) {
    inventory.objectsOf(plugin).forEach(inventory::reviewIfTracked);
  }

  private Impulse impulse(String plugin) {
    return Impulse.of(member.installations.require(plugin));
  }

  private Stream<ChartHook> all(String plugin) {
    return hooks(plugin).ids().stream().map(hooks(plugin)::require);
  }

  private Table<ChartHook> hooks(String plugin) {
    return member.chartHooks.under(plugin);
  }
}
