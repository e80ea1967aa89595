package dev.fleetstream.history.whatif;

import dev.fleetstream.history.replay.InMemoryTopology;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.ArrayList;
import java.util.List;

/** The limits of a plan's result, as sentences for the user. */
final class Caveats {
  private Caveats() {}

  /** Call it before the simulation finishes, which marks every cluster as reachable. */
  static List<String> unreachable(SimulatedRun simulation) {
    List<String> caveats = new ArrayList<>();
    simulation.members().stream()
        .filter(member -> member.isUnreachable() && member.lastFacts().isPresent())
        .forEach(
            member ->
                caveats.add(
                    member.cluster() + " cannot be reached, and is judged as it was last seen"));
    return caveats;
  }

  static List<String> atTheEnd(
      SimulatedRun simulation, Proposal proposal, InMemoryTopology recorded) {
    List<String> caveats = new ArrayList<>();
    simulation.members().stream()
        .flatMap(member -> member.unlisted().stream())
        .flatMap(
            scope ->
                scope.plugins().stream()
                    .map(
                        plugin ->
                            "the hooks of %s target %ss that are not watched yet, so not all of their writes are shown"
                                .formatted(plugin, scope.watch().getKind())))
        .distinct()
        .forEach(caveats::add);
    simulation
        .leftBehind()
        .forEach(
            (what, clusters) ->
                caveats.add(
                    "on " + clusters.first() + Phrases.andMore(clusters.size()) + ", " + what));
    proposal
        .pruned(recorded.fleet())
        .forEach(
            plugin ->
                caveats.add(
                    "the plugin " + plugin + " is not in the files, and counts as deleted"));
    return caveats;
  }
}
