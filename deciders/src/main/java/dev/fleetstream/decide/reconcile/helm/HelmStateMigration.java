package dev.fleetstream.decide.reconcile.helm;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.state.ChartRun;
import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.HelmState;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.RenderedHelmHook;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.kube.objects.Identity;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Stream;

/** Converts what 0.1.0 stored of one plugin's Helm releases, with the run that was under way. */
public record HelmStateMigration(ClusterTables tables, Inventory inventory, String plugin) {
  public void run() {
    ReleaseStates states =
        new ReleaseStates(tables, inventory, new HelmHookTable(tables, plugin), plugin);
    HelmState helm = states.state();
    ChartRun run = helm.getOldRun();
    Map<String, String> stamps = new TreeMap<>(helm.getOldStamps());
    stamps.putAll(run == null ? Map.of() : run.getStamps());
    if (stamps.isEmpty()) {
      helm.setOldRun(null);
      return;
    }
    stamps.forEach(
        (name, stamp) -> {
          String was = helm.getOldStamps().get(name);
          ReleaseState release = states.add(name);
          release.setStamp(stamp);
          release.setInstalled(was != null);
          release.setFinished(
              was == null || was.equals(HelmStates.INSTALL) || was.equals(HelmStates.UPGRADE)
                  ? ""
                  : was);
          if (run != null && run.getStamps().containsKey(name)) {
            resume(release, run, HelmStates.INSTALL.equals(was));
          }
        });
    ValueTable<RenderedHelmHook> hooks = tables.helmHooks.under(plugin);
    for (String position : hooks.ids()) {
      RenderedHelmHook hook =
          RenderedHelmHook.newBuilder(hooks.require(position))
              .setKey(Identity.of(hooks.require(position).getRef()))
              .build();
      hooks.put(position, hook);
      states
          .find(hook.getRelease())
          .ifPresent(
              release ->
                  convert(
                      hook,
                      release,
                      run == null ? 1 : position.compareTo(run.getCursor()),
                      run != null && run.getRunning()));
    }
    helm.getOldStamps().clear();
    helm.setOldRun(null);
  }

  private static void resume(ReleaseState release, ChartRun run, boolean installing) {
    String operation = run.getEvents().get(release.getName());
    release.setOperation(operation == null && installing ? HelmStates.INSTALL : operation);
    release.setPhase(operation == null ? HelmPhase.Probing : run.getPhase());
    if (operation != null) {
      release.setFinished("");
    }
  }

  /** For one Helm hook, whose place is before (-), at (0) or after (+) the cursor of the run. */
  private void convert(RenderedHelmHook hook, ReleaseState release, int place, boolean running) {
    String event = HelmStates.event(release);
    boolean reached = place <= 0 && hook.getEvents().contains(event);
    if (reached && place == 0 && running) {
      release.setRunning(
          HelmHookRunner.running(
              tables, plugin, hook, hook.getRef(), requireNonNull(hook.getClaim()).getHash()));
    } else if (reached) {
      release.setDone(Stream.concat(release.getDone().stream(), Stream.of(hook.getKey())).toList());
    }
    tables
        .findObject(hook.getKey())
        .filter(
            object ->
                Claims.of(object, plugin)
                    .filter(claim -> claim.getHelmHook() != HelmHookRole.None)
                    .isPresent())
        .ifPresent(
            object ->
                inventory.amend(
                    object,
                    plugin,
                    claim ->
                        claim
                            .setRelease(release.getName())
                            .setHelmHookKey(hook.getKey())
                            .setHelmHookEvent(reached ? event : claim.getHelmHookEvent())));
  }
}
