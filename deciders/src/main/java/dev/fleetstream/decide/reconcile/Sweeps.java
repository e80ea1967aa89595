package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.Sweep;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;

/** Runs changed hooks over all objects of a kind, as many in a step as it has room for. */
record Sweeps(Member member, Inventory inventory, Targets targets) {
  /** A timer: go on with a kind. */
  static final String SWEEP = "sweep";

  static void start(Member member, String kind, String plugin) {
    Sweep running = member.state.getSweeps().get(kind);
    SortedSet<String> plugins = new TreeSet<>(running == null ? List.of() : running.getPlugins());
    plugins.add(plugin);
    Installation installation = member.installations.require(plugin);
    member
        .state
        .getSweeps()
        .put(
            kind,
            new Sweep(
                List.copyOf(plugins),
                false,
                "",
                installation.getCause(),
                installation.getChangedBy()));
    member.step.timers().set(member.step.now(), SWEEP, kind);
  }

  static boolean isUnderWay(Member member, String plugin) {
    return member.state.getSweeps().values().stream()
        .anyMatch(sweep -> sweep.getPlugins().contains(plugin));
  }

  void resume(String kind) {
    Sweep sweep = member.state.getSweeps().get(kind);
    if (sweep == null) {
      return;
    }
    int room = Math.max(1, member.step.room());
    List<String> names =
        (sweep.getAtTargets() ? member.targets : member.objects)
            .under(kind)
            .idsAfter(sweep.getCursor(), room);
    member.step.spend(names.size());
    for (String name : names) {
      String id = kind + "/" + name;
      if (sweep.getAtTargets()) {
        targets.attempt(
            id, sweep.getPlugins(), () -> targets.visit(member.targets.require(id), sweep));
      } else {
        inventory.attempt(
            id,
            () ->
                inventory.recompose(
                    member.objects.require(id),
                    new Impulse(sweep.getCause(), sweep.getChangedBy(), null)));
      }
    }
    if (names.size() < room && sweep.getAtTargets()) {
      member.state.getSweeps().remove(kind);
      member.touched.addAll(sweep.getPlugins());
      return;
    }
    sweep.setAtTargets(sweep.getAtTargets() || names.size() < room);
    sweep.setCursor(names.size() < room ? "" : names.get(room - 1));
    member.step.timers().set(member.step.now(), SWEEP, kind);
  }
}
