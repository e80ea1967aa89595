package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/** Sends the commands that objects need, in rank order and within the cluster's window. */
final class Dispatcher {
  /** Leaves room for healing the others while one plugin rolls out. */
  private static final int WINDOW_OF_ONE_PLUGIN = 48;

  private final Member member;
  private final Inventory inventory;
  private final Targets targets;
  private final Line line;

  Dispatcher(Member member, Inventory inventory, Targets targets) {
    this.member = member;
    this.inventory = inventory;
    this.targets = targets;
    this.line = new Line(member);
  }

  void dispatch() {
    MemberState state = member.state;
    SortedSet<String> plugins = new TreeSet<>(state.getBusy());
    plugins.addAll(member.touched);
    // A hook that is about to arrive would make a second write of the first.
    boolean settled = state.getRendering().isEmpty() && state.getSweeps().isEmpty();
    List<String> busy = new ArrayList<>();
    for (String plugin : plugins) {
      // Reading it would change nothing, and in a rollout most steps find the window full.
      if (line.room() <= 0 && !member.touched.contains(plugin)) {
        busy.add(plugin);
        continue;
      }
      Installation installation = member.installations.get(plugin);
      if (installation != null) {
        if (settled) {
          member.attempt(plugin, () -> dispatch(plugin, installation));
        }
        if (total(installation, Slot::queued) + Flag.Queued.countIn(installation) > 0) {
          busy.add(plugin);
        }
      }
    }
    state.setBusy(busy);
    // With nothing to send, no command would ever show that the cluster can be written again.
    if (state.getUnwritable() != null
        && state.getInFlight() == 0
        && (busy.isEmpty()
            || (settled && line.room() > 0 && busy.stream().allMatch(this::waitsToPrune)))) {
      line.forgive();
    }
  }

  private boolean waitsToPrune(String plugin) {
    Installation installation = member.installations.get(plugin);
    return installation != null
        && (PruneGate.awaited(installation).isPresent()
            || holdsBackPruning(installation)
            || ReleaseStates.anyAwaitsPreDelete(installation));
  }

  /** While the new content is not all in place, the old may be what still works. */
  static boolean holdsBackPruning(Installation installation) {
    return installation.getRenderError() != null
        || !installation.getAwaited().isEmpty()
        || Slot.STALLED.countIn(installation) > 0
        || Slot.STAGED.countIn(installation) > 0;
  }

  /** A plugin's objects come before the patches that may refer to them, and go after. */
  private void dispatch(String plugin, Installation installation) {
    int rank = 0;
    while (rank < Rank.COUNT && Slot.unfinished(installation, rank, rank + 1) == 0) {
      rank++;
    }
    PruneGate gate = new PruneGate(member, inventory);
    gate.review(plugin, installation, rank);
    if (rank >= Rank.FIRST_DELETE) {
      new Flags(member)
          .objects(
              plugin, Flag.Queued, Math.min(room(installation), Flag.Queued.countIn(installation)))
          .forEach(id -> targets.attempt(id, List.of(), () -> targets.send(id)));
    }
    if (rank >= Rank.FIRST_PRUNE
        && (holdsBackPruning(installation)
            || ReleaseStates.anyAwaitsPreDelete(installation)
            || Flag.Queued.countIn(installation) + Flag.Writing.countIn(installation) > 0)) {
      return;
    }
    int count = Math.min(room(installation), Slot.queued(rank).countIn(installation));
    if (count > 0) {
      List<String> ids = inventory.objectsIn(plugin, Slot.queued(rank), count);
      (rank < Rank.FIRST_DELETE ? ids : gate.allowed(plugin, installation, rank, ids))
          .forEach(id -> inventory.attempt(id, () -> send(id)));
    }
  }

  private int room(Installation installation) {
    return Math.min(
        line.room(),
        WINDOW_OF_ONE_PLUGIN
            - total(installation, Slot::running)
            - Flag.Running.countIn(installation));
  }

  private void send(String id) {
    TrackedObject object = member.objects.require(id);
    Tolerances.excuseProviders(member, object);
    if (inventory.need(object) instanceof Need.Act act) {
      Draft draft = Draft.of(member, inventory, object, act);
      PluginClaim speaker = Claims.speaker(object);
      if (act.action() == Action.Apply && Need.isForeign(object) && object.getApplied() == null) {
        object.setAdopting(true);
      }
      CommandHeader header =
          line.send(
              act.action(),
              object.getRef(),
              speaker.getPlugin(),
              act.reason(),
              new Impulse(object.getCause(), object.getChangedBy(), null),
              HookRoles.describe(draft.command(), object));
      object.setInFlight(
          new InFlight(
              header.getSequence(),
              Claims.desired(object),
              member.step.now(),
              draft.yielded(),
              speaker.getAdoptFrom(),
              header));
    }
    inventory.review(object);
  }

  private static int total(Installation installation, IntFunction<Slot> slot) {
    return IntStream.range(0, Rank.COUNT).map(rank -> slot.apply(rank).countIn(installation)).sum();
  }
}
