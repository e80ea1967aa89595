package dev.fleetstream.decide.reconcile.dispatch;

import dev.fleetstream.avro.state.DispatchQueue;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.WindowState;
import dev.fleetstream.decide.reconcile.judge.Judge;
import dev.fleetstream.decide.reconcile.state.lifecycle.CommandWindow;
import dev.fleetstream.decide.reconcile.state.prune.PruneGate;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HelmStates;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.Rank;
import java.util.Comparator;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Sends the commands that objects need: each plugin's in rank order, and all within the cluster's
 * window.
 */
public record Dispatcher(
    ClusterTables tables,
    CommandWindow window,
    PruneGate pruneGate,
    CommandSender sender,
    Judge judge) {
  private static final int WINDOW_OF_ONE_PLUGIN = 48;

  public void dispatch() {
    DispatchQueue queue = tables.state.getDispatch();
    // A hook that is about to arrive would make a second write of the first.
    boolean composed =
        tables.state.getRenders().getPending().isEmpty()
            && tables.state.getHooks().getResyncs().isEmpty();
    SortedSet<String> waiting = new TreeSet<>();
    for (String plugin : inTurn(queue)) {
      if (window.room() <= 0 && !tables.dirty.hasPlugin(plugin)) {
        waiting.add(plugin);
        continue;
      }
      if (composed) {
        tables.attempt(plugin, () -> dispatch(plugin));
      }
      Installation installation = tables.installation(plugin);
      if (total(installation, ObjectCondition::queued)
              + ObjectCondition.HOOK_QUEUED.countIn(installation)
          > 0) {
        waiting.add(plugin);
      }
    }
    queue.setPlugins(List.copyOf(waiting));
    // With nothing to send, no command would ever show that the cluster can be written again.
    WindowState state = tables.state.getWindow();
    if (state.getUnwritable() != null
        && state.getInFlight() == 0
        && (waiting.isEmpty()
            || (composed
                && window.room() > 0
                && waiting.stream()
                    .map(tables::installation)
                    .allMatch(Dispatcher::waitsToPrune)))) {
      window.resetBackoff();
    }
  }

  /**
   * A free place goes to the plugin with the fewest commands in flight, so no rollout starves
   * another plugin.
   */
  private List<String> inTurn(DispatchQueue queue) {
    return Stream.concat(queue.getPlugins().stream(), tables.dirty.plugins().stream())
        .distinct()
        .filter(plugin -> tables.findInstallation(plugin).isPresent())
        .sorted(
            Comparator.comparingInt((String plugin) -> inFlight(tables.installation(plugin)))
                .thenComparing(Comparator.naturalOrder()))
        .toList();
  }

  /** A plugin's objects come before the patches that may refer to them, and go after. */
  private void dispatch(String plugin) {
    Installation installation = tables.installation(plugin);
    int rank = 0;
    while (rank < Rank.COUNT && Installations.unfinished(installation, rank, rank + 1) == 0) {
      rank++;
    }
    pruneGate.updateAwaited(plugin, rank);
    if (rank >= Rank.FIRST_DELETE) {
      send(
          ObjectRole.TARGET,
          tables.conditions.objectsWith(plugin, ObjectCondition.HOOK_QUEUED, room(installation)));
    }
    if (rank < Rank.FIRST_PRUNE
        || !(Installations.holdsBackPruning(installation)
            || HelmStates.anyAwaitsPreDelete(installation)
            || ObjectCondition.HOOK_QUEUED.countIn(installation)
                    + ObjectCondition.HOOK_WRITING.countIn(installation)
                > 0)) {
      List<String> ids =
          tables.conditions.objectsWith(plugin, ObjectCondition.queued(rank), room(installation));
      send(
          ObjectRole.OWNED,
          rank < Rank.FIRST_DELETE || ids.isEmpty() ? ids : pruneGate.allowed(plugin, rank, ids));
    }
    // Only Namespaces and CRDs go ahead of a repair, as it may need them.
    if (rank > 0) {
      sendRepairs(plugin, installation);
    }
  }

  /** Commands that undo drift do not wait for a rollout. Among themselves they keep their ranks. */
  private void sendRepairs(String plugin, Installation installation) {
    for (int rank = 0; rank < Rank.FIRST_DELETE; rank++) {
      int running = ObjectCondition.repairRunning(rank).countIn(installation);
      if (running + ObjectCondition.repairQueued(rank).countIn(installation) > 0) {
        send(
            ObjectRole.OWNED,
            tables.conditions.objectsWith(
                plugin,
                ObjectCondition.repairQueued(rank),
                Math.min(window.roomForRepairs(), CommandWindow.FOR_REPAIRS - running)));
        return;
      }
    }
  }

  /**
   * Judging them at once keeps the counts right, and keeps another plugin from sending a shared
   * object again.
   */
  private void send(ObjectRole role, List<String> ids) {
    ids.forEach(id -> tables.attempt(role, id, () -> sender.send(role, id)));
    judge.run();
  }

  private int room(Installation installation) {
    return Math.min(window.room(), WINDOW_OF_ONE_PLUGIN - inFlight(installation));
  }

  private static boolean waitsToPrune(Installation installation) {
    return PruneGate.awaited(installation).isPresent()
        || Installations.holdsBackPruning(installation)
        || HelmStates.anyAwaitsPreDelete(installation);
  }

  private static int inFlight(Installation installation) {
    return total(installation, ObjectCondition::running)
        + ObjectCondition.HOOK_RUNNING.countIn(installation);
  }

  private static int total(Installation installation, IntFunction<ObjectCondition> condition) {
    return IntStream.range(0, Rank.COUNT)
        .map(rank -> condition.apply(rank).countIn(installation))
        .sum();
  }
}
