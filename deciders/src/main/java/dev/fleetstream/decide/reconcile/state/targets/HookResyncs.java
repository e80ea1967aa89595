package dev.fleetstream.decide.reconcile.state.targets;

import dev.fleetstream.avro.state.HookResync;
import dev.fleetstream.decide.reconcile.compose.ResyncQueue;
import dev.fleetstream.decide.reconcile.state.inventory.Inventory;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import java.util.List;

/** Runs changed hooks over all objects of a kind, as many in a step as it has room for. */
public record HookResyncs(
    ClusterTables tables, ResyncQueue queue, Inventory inventory, HookTargets targets) {
  public void resume(String kind) {
    HookResync resync = queue.of(kind).orElse(null);
    if (resync == null) {
      return;
    }
    int room = Math.max(1, tables.step.room());
    List<String> names =
        (resync.getAtTargets() ? tables.targets : tables.objects)
            .under(kind)
            .idsAfter(resync.getCursor(), room);
    tables.step.spend(names.size());
    for (String name : names) {
      String id = kind + "/" + name;
      if (resync.getAtTargets()) {
        targets.resync(tables.targets.require(id), resync);
      } else {
        tables.attempt(
            ObjectRole.OWNED,
            id,
            () -> inventory.recompose(tables.object(id), WriteCause.of(resync)));
      }
    }
    if (names.size() < room) {
      queue.finishPart(kind);
    } else {
      queue.pauseAfter(kind, names.get(room - 1));
    }
  }
}
