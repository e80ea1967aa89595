package dev.fleetstream.decide.reconcile.helm;

import dev.fleetstream.avro.state.HelmHookRole;
import dev.fleetstream.avro.state.HelmPhase;
import dev.fleetstream.avro.state.HelmState;
import dev.fleetstream.avro.state.ReleaseState;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.reconcile.state.claims.Claims;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The stored states of one plugin's Helm releases, opened for writing. */
record ReleaseStates(
    ClusterTables tables, Inventory inventory, HelmHookTable table, String plugin) {
  HelmState state() {
    return tables.installations.require(plugin).getHelm();
  }

  List<ReleaseState> all() {
    return state().getStates();
  }

  Optional<ReleaseState> find(@Nullable String name) {
    return HelmStates.find(tables.installations.require(plugin), name);
  }

  ReleaseState add(String name) {
    ReleaseState release = ReleaseState.newBuilder().setName(name).build();
    state().setStates(Stream.concat(all().stream(), Stream.of(release)).toList());
    return release;
  }

  void remove(ReleaseState release) {
    state()
        .setStates(
            all().stream().filter(each -> !each.getName().equals(release.getName())).toList());
    table.remove(release.getName());
  }

  /** The objects of the release that are no Helm hooks, and no Namespaces or CRDs. */
  List<TrackedObject> objectsOf(ReleaseState release) {
    return inventory.objectsOf(plugin).stream()
        .filter(
            object ->
                Claims.of(object, plugin)
                    .filter(
                        claim ->
                            Claims.isActive(claim)
                                && claim.getHelmHook() == HelmHookRole.None
                                && release.getName().equals(claim.getRelease()))
                    .isPresent())
        .toList();
  }

  /** For when a release has entered a phase in which its objects may have another next action. */
  void markObjectsDirty() {
    inventory.objectsOf(plugin).forEach(tables::markDirty);
  }

  static void enter(HelmPhase phase, ReleaseState release) {
    release.setPhase(phase);
    release.setDone(List.of());
  }

  /** The release is as its stamp has it, and no Helm hook is due. */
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
}
