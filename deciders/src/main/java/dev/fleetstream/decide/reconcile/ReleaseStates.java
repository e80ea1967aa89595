package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.state.ChartHook;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.ChartRun;
import dev.fleetstream.avro.state.HookRole;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RunningHook;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** What the store holds of one plugin's Helm releases. */
record ReleaseStates(Member member, String plugin) {
  static final String INSTALL = "install";
  static final String UPGRADE = "upgrade";
  static final String ROLLBACK = "rollback";
  static final String DELETE = "delete";

  static boolean isLeaving(ReleaseState release) {
    return DELETE.equals(release.getOperation());
  }

  /** The event whose hooks are due, such as "pre-install"; empty if there is none. */
  static String event(ReleaseState release) {
    if (release.getPhase() == ChartPhase.Before) {
      return "pre-" + release.getOperation();
    }
    return release.getPhase() == ChartPhase.After ? "post-" + release.getOperation() : "";
  }

  /** Whether one is being installed, upgraded or rolled back with hooks. */
  static boolean anyUnderWay(Installation installation) {
    return installation.getChartRun() != null
        || installation.getHelmReleases().stream()
            .anyMatch(release -> release.getPhase() != null && !isLeaving(release));
  }

  static boolean anyLeaving(Installation installation) {
    return installation.getHelmReleases().stream().anyMatch(ReleaseStates::isLeaving);
  }

  static boolean anyAwaitsPreDelete(Installation installation) {
    return installation.getHelmReleases().stream()
        .anyMatch(
            release ->
                isLeaving(release)
                    && (release.getPhase() == ChartPhase.Probing
                        || release.getPhase() == ChartPhase.Before));
  }

  List<ReleaseState> all() {
    Installation installation = member.installations.require(plugin);
    if (!installation.getReleases().isEmpty() || installation.getChartRun() != null) {
      convert(installation);
    }
    return installation.getHelmReleases();
  }

  Optional<ReleaseState> find(@Nullable String name) {
    return all().stream().filter(release -> release.getName().equals(name)).findFirst();
  }

  ReleaseState add(String name) {
    ReleaseState release = ReleaseState.newBuilder().setName(name).build();
    Installation installation = member.installations.require(plugin);
    installation.setHelmReleases(
        Stream.concat(installation.getHelmReleases().stream(), Stream.of(release)).toList());
    return release;
  }

  void remove(ReleaseState release) {
    member
        .installations
        .require(plugin)
        .setHelmReleases(
            all().stream().filter(each -> !each.getName().equals(release.getName())).toList());
    new HookTable(member, plugin).remove(release.getName());
  }

  /** Takes over what 0.1.0 stored, with the run that was under way. */
  private void convert(Installation installation) {
    ChartRun run = installation.getChartRun();
    Map<String, String> stamps = new TreeMap<>(installation.getReleases());
    stamps.putAll(run == null ? Map.of() : run.getStamps());
    stamps.forEach(
        (name, stamp) -> {
          String was = installation.getReleases().get(name);
          ReleaseState release = add(name);
          release.setStamp(stamp);
          release.setInstalled(was != null);
          release.setFinished(was == null || was.equals(INSTALL) || was.equals(UPGRADE) ? "" : was);
          if (run != null && run.getStamps().containsKey(name)) {
            resume(release, run, INSTALL.equals(was));
          }
        });
    Table<ChartHook> hooks = member.chartHooks.under(plugin);
    for (String position : hooks.ids()) {
      ChartHook hook = hooks.require(position);
      hook.setKey(Identity.of(hook.getRef()));
      installation.getHelmReleases().stream()
          .filter(release -> release.getName().equals(hook.getRelease()))
          .forEach(
              release ->
                  convert(
                      hook,
                      release,
                      run == null ? 1 : position.compareTo(run.getCursor()),
                      run != null && run.getRunning()));
    }
    installation.getReleases().clear();
    installation.setChartRun(null);
  }

  private static void resume(ReleaseState release, ChartRun run, boolean installing) {
    String operation = run.getEvents().get(release.getName());
    release.setOperation(operation == null && installing ? INSTALL : operation);
    release.setPhase(operation == null ? ChartPhase.Probing : run.getPhase());
    if (operation != null) {
      release.setFinished("");
    }
  }

  /** Takes over one hook, which stands before (-), at (0) or after (+) the cursor of the run. */
  private void convert(ChartHook hook, ReleaseState release, int place, boolean running) {
    boolean reached = place <= 0 && hook.getEvents().contains(event(release));
    if (reached && place == 0 && running) {
      release.setRunning(
          new RunningHook(
              hook.getKey(),
              hook.getRef(),
              requireNonNull(hook.getClaim()).getHash(),
              Installer.renderedRevision(member.installations.require(plugin)),
              member.step.now(),
              null,
              false));
    } else if (reached) {
      release.setDone(Stream.concat(release.getDone().stream(), Stream.of(hook.getKey())).toList());
    }
    Optional.ofNullable(member.objects.get(hook.getKey()))
        .flatMap(object -> Claims.of(object, plugin))
        .filter(claim -> claim.getHook() != HookRole.None)
        .ifPresent(
            claim -> {
              claim.setRelease(release.getName());
              claim.setHookKey(hook.getKey());
              claim.setHookEvent(reached ? event(release) : claim.getHookEvent());
            });
  }
}
