package dev.fleetstream.reconciler.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.state.ChartPhase;
import dev.fleetstream.avro.state.ChartRun;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.render.Rendering;
import dev.fleetstream.schemas.json.Sha256;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;

/**
 * Tells which of a plugin's Helm releases are due for hooks. A release is installed if the cluster
 * has none of its objects, and upgraded when its render changes. One that is found in place runs no
 * hook.
 */
record Releases(Member member, Inventory inventory) {
  private static final String INSTALL = "install";
  private static final String UPGRADE = "upgrade";

  /** Leaves a run alone that is for the same renders. */
  void plan(Installation installation, Assignment assignment, List<Rendering.Hook> hooks) {
    Map<String, String> stamps = stamps(assignment);
    Map<String, String> releases = installation.getReleases();
    releases.keySet().retainAll(stamps.keySet());
    Map<String, String> due = new TreeMap<>();
    stamps.forEach(
        (release, stamp) -> {
          if (hooks.stream().noneMatch(hook -> hook.release().equals(release))) {
            releases.put(release, stamp);
          } else if (!stamp.equals(releases.get(release))) {
            due.put(release, stamp);
          }
        });
    ChartRun run = installation.getChartRun();
    if (run == null || !run.getStamps().equals(due)) {
      installation.setChartRun(
          due.isEmpty()
              ? null
              : ChartRun.newBuilder()
                  .setPhase(ChartPhase.Probing)
                  .setSerial(member.step.position().getOffset())
                  .setStamps(due)
                  .build());
    }
  }

  /** Returns whether it is known of each release which hooks it needs. */
  boolean probe(String plugin, Installation installation, ChartRun run) {
    Map<String, String> events = new TreeMap<>();
    run.getStamps()
        .keySet()
        .forEach(
            release ->
                events.put(
                    release,
                    installation.getReleases().getOrDefault(release, INSTALL).equals(INSTALL)
                        ? INSTALL
                        : UPGRADE));
    for (String release : run.getStamps().keySet()) {
      List<TrackedObject> witnesses =
          installation.getReleases().containsKey(release) ? List.of() : witnesses(plugin, release);
      if (witnesses.stream().anyMatch(object -> object.getLive() == null)) {
        return false;
      }
      if (witnesses.stream()
          .anyMatch(object -> requireNonNull(object.getLive()).getUid() != null)) {
        events.remove(release);
      }
    }
    run.setEvents(events);
    return true;
  }

  /**
   * The objects that tell whether a release is installed. Those that outlast it do so only if it
   * has no others.
   */
  private List<TrackedObject> witnesses(String plugin, String release) {
    List<TrackedObject> all =
        inventory.objectsOf(plugin).stream()
            .map(member.objects::require)
            .filter(
                object ->
                    Claims.winner(object)
                        .filter(
                            claim ->
                                claim.getPlugin().equals(plugin)
                                    && release.equals(claim.getRelease()))
                        .isPresent())
            .toList();
    List<TrackedObject> pruned =
        all.stream().filter(object -> Claims.winner(object).orElseThrow().getPrune()).toList();
    return pruned.isEmpty() ? all : pruned;
  }

  private static Map<String, String> stamps(Assignment assignment) {
    Map<String, String> stamps = new TreeMap<>();
    assignment.getContent().stream()
        .filter(part -> part.getRelease() != null)
        .forEach(
            part ->
                stamps.merge(
                    part.getRelease(), part.getHash(), (first, next) -> Sha256.of(first + next)));
    return stamps;
  }
}
