package dev.fleetstream.decide.reconcile.judge;

import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.DirtyItems;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import java.util.Optional;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Judges the dirty objects: gives each its conditions and timers, or forgets it. */
public record Judge(ClusterTables tables, OwnedObjectJudge owned, HookTargetJudge targets) {
  /** Judging one object can mark others, so this goes on until none is dirty. */
  public void run() {
    for (Optional<DirtyItems.Item> next = tables.dirty.nextObject();
        next.isPresent();
        next = tables.dirty.nextObject()) {
      String id = next.get().id();
      String item = next.get().role().noun + id;
      if (next.get().role() == ObjectRole.OWNED) {
        attempt(item, tables.objects.get(id), owned::judge, owned::fail);
      } else {
        attempt(item, tables.targets.get(id), targets::judge, targets::fail);
      }
    }
  }

  /** If any work on the object has thrown in this step, it fails here. */
  private <T> void attempt(
      String item, @Nullable T object, Consumer<T> judge, BiConsumer<T, String> fail) {
    if (object != null) {
      tables.step.attempt(item, () -> judge.accept(object), why -> fail.accept(object, why));
    }
  }
}
