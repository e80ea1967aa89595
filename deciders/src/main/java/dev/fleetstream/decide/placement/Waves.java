package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.Rollout;
import java.util.ArrayList;
import java.util.List;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.function.Predicate;
import tools.jackson.databind.JsonNode;

/**
 * One look at a rollout: it moves the clocks on, stops at failures, and admits the clusters whose
 * turn it is.
 */
final class Waves {
  /** A timer: look at a plugin's rollout. */
  static final String LOOK = "waves";

  private static final long GATHER_MILLIS = 100;

  /**
   * While a clock runs there is a look this often, so a longer gap means that nothing was being
   * watched.
   */
  private static final long BEAT_MILLIS = 2_000;

  /** After such a gap, the watchers get this long to list the members. */
  private static final long RELIST_MILLIS = 10_000;

  private final Fleet fleet;
  private final PluginEntry plugin;
  private final Rollouts rollouts;
  private final Rollout spec;
  private final Progress progress;
  private final List<Census> waves;
  private final boolean gatesOpen;
  private final SortedSet<String> changed = new TreeSet<>();
  private long elapsed;
  private boolean clockRuns;

  private Waves(Fleet fleet, PluginEntry plugin, Rollout spec, boolean gatesOpen) {
    this.fleet = fleet;
    this.plugin = plugin;
    this.rollouts = new Rollouts(fleet, plugin);
    this.spec = spec;
    this.progress = plugin.getProgress();
    this.waves = Census.take(fleet, plugin, spec);
    this.gatesOpen = gatesOpen;
  }

  static void lookSoon(Fleet fleet, PluginEntry plugin) {
    lookAfter(GATHER_MILLIS, fleet, plugin);
  }

  /** A pairing has changed in a way that its rollout goes by. */
  static void noticed(Fleet fleet, PluginEntry plugin, Pairing pairing) {
    if (Census.isIll(pairing) && plugin.getProgress().getWave().equals(pairing.getWave())) {
      plugin.getProgress().setSoaked(-1);
    }
    lookSoon(fleet, plugin);
  }

  /** What was reported before now may be old, so for a while no wave starts or ends on it. */
  static void distrustHealth(Fleet fleet) {
    fleet.step.counter("distrust").setValue(fleet.step.now() + RELIST_MILLIS);
  }

  /**
   * What a wave needs the hub's status to say before it starts, so that a loss of Kafka's data
   * finds it there.
   */
  static String gist(JsonNode status) {
    return Json.text(status, "/rollout/id")
        + Json.text(status, "/rollout/phase")
        + Json.text(status, "/rollout/wave");
  }

  static void statusWritten(Fleet fleet, PluginEntry plugin) {
    Progress progress = plugin.getProgress();
    if (!progress.getShown().equals(progress.getShowing())) {
      progress.setShown(progress.getShowing());
      lookSoon(fleet, plugin);
    }
  }

  static void look(
      Fleet fleet,
      Pairings pairings,
      HubWriter writer,
      String name,
      Predicate<PluginEntry> gatesOpen) {
    PluginEntry plugin = fleet.plugins.get(name);
    if (plugin == null
        || plugin.getProgress().getDue() == 0
        || plugin.getProgress().getDue() > fleet.step.now()) {
      return;
    }
    plugin.getProgress().setDue(0);
    Rollout spec = new Rollouts(fleet, plugin).spec().orElse(null);
    // A change that is still being spread ends with another look.
    if (spec != null && plugin.getCursor() == null && isMoving(plugin)) {
      new Waves(fleet, plugin, spec, gatesOpen.test(plugin)).look(pairings);
      writer.touch(FleetKind.PLUGIN, name);
    }
  }

  private static boolean isMoving(PluginEntry plugin) {
    return Rollouts.isUnderWay(plugin.getProgress())
        && plugin.getProgress().getPhase() != Phase.Halted
        && !plugin.getLeaving()
        && !RestoredPlugin.holdsRollout(plugin);
  }

  private static void lookAfter(long delay, Fleet fleet, PluginEntry plugin) {
    Progress progress = plugin.getProgress();
    long due = fleet.step.now() + delay;
    if (isMoving(plugin) && (progress.getDue() == 0 || progress.getDue() > due)) {
      progress.setDue(due);
      fleet.step.timers().set(due, LOOK, plugin.getObject().getName());
    }
  }

  private void look(Pairings pairings) {
    List<Object> before = List.of(progress.getPhase(), progress.getWave());
    if (rollouts.isPaused()) {
      progress.setPhase(Phase.Paused);
    } else if (!stopsForFailures()) {
      advance();
    }
    pairings.placeOnEach(plugin, List.copyOf(changed), Cause.of(plugin));
    progress.setLooked(clockRuns ? fleet.step.now() : 0);
    if (clockRuns) {
      lookAfter(BEAT_MILLIS, fleet, plugin);
    }
    if (!List.of(plugin.getProgress().getPhase(), plugin.getProgress().getWave()).equals(before)) {
      fleet.step.note(
          Finding.Progressed,
          new RolloutReport(fleet, plugin).message(),
          null,
          plugin.getObject().getName(),
          null);
      fleet.spread(plugin);
    }
  }

  private boolean stopsForFailures() {
    elapsed = progress.getLooked() == 0 ? 0 : fleet.step.now() - progress.getLooked();
    if (elapsed > 2 * BEAT_MILLIS) {
      elapsed = 0;
      distrustHealth(fleet);
    }
    List<String> failed = new ArrayList<>();
    for (Census wave : waves) {
      wave.clusters()
          .forEach(
              (cluster, pairing) -> {
                if (runDeadline(cluster, pairing)) {
                  failed.add(cluster);
                }
              });
    }
    if (failed.size() <= requireNonNullElse(spec.maxFailures(), 0) || isDistrusted()) {
      clockRuns |= !failed.isEmpty() && isDistrusted();
      return false;
    }
    Pairing first = fleet.pairings(plugin.getObject().getName()).require(failed.get(0));
    String reason =
        Phrases.cut(
            "revision %s was not healthy within %s on %s%s: %s"
                .formatted(
                    progress.getTarget(),
                    spec.deadline(),
                    failed.get(0),
                    Phrases.andMore(failed.size()),
                    (first.getBehind() ? first.getObstacle() : first.getMessage())
                        .replaceFirst("\\.$", "")),
            700);
    clockRuns = false;
    if (spec.onFailure() == Rollout.OnFailure.Rollback
        && new Revisions(fleet, plugin).edition(progress.getStable()).isPresent()
        && progress.getStable() != progress.getTarget()) {
      rollouts.rollBack(progress.getStable(), reason, false);
    } else {
      progress.setPhase(Phase.Halted);
      progress.setReason(reason);
      progress.setStopped(fleet.step.now());
    }
    return true;
  }

  /** Unhealthy spells add up, or a crash loop would never fail. Returns whether the cluster has. */
  private boolean runDeadline(String cluster, Pairing pairing) {
    if (pairing.getIll()) {
      pairing.setAiling(pairing.getAiling() + elapsed);
    }
    pairing.setIll(Census.isIll(pairing));
    if (Census.isWell(pairing) && progress.getPassed().contains(pairing.getWave())) {
      pairing.setAiling(0);
    }
    boolean failed = Census.hasFailed(pairing, spec);
    if (failed != (pairing.getFailure() != null)) {
      changed.add(cluster);
    }
    clockRuns |= pairing.getIll() && !failed;
    return failed;
  }

  private void advance() {
    // Failures that have not been counted yet, or are not believed yet, admit nobody.
    if (!changed.isEmpty()
        || waves.stream()
                .mapToInt(wave -> wave.where(pairing -> pairing.getFailure() != null).size())
                .sum()
            > requireNonNullElse(spec.maxFailures(), 0)) {
      lookSoon(fleet, plugin);
      return;
    }
    List<String> passed = new ArrayList<>(progress.getPassed());
    progress.setPassed(passed);
    boolean doubtful = false;
    for (Census wave : waves) {
      String name = wave.wave().name();
      boolean approved = gatesOpen || !isGate(wave) || rollouts.isApproved(wave.wave());
      if (passed.contains(name) && approved) {
        admit(wave);
      } else {
        passed.remove(name);
        if (!passes(wave, approved, doubtful)) {
          return;
        }
        passed.add(name);
      }
      doubtful |=
          !wave.undecided().isEmpty()
              || (isDistrusted() && !wave.where(Pairing::getTrial).isEmpty());
    }
    if (doubtful) {
      clockRuns = true;
    } else {
      rollouts.complete();
    }
  }

  /**
   * Takes the first wave that has not passed as far as it can go. It does not start while an
   * earlier one is in doubt.
   */
  private boolean passes(Census wave, boolean approved, boolean doubtful) {
    boolean started = !wave.where(Pairing::getTrial).isEmpty();
    if (!started && wave.pending().isEmpty() && approved) {
      return true;
    }
    if (!progress.getWave().equals(wave.wave().name())) {
      progress.setWave(wave.wave().name());
      progress.setSoaked(-1);
    }
    progress.setPhase(approved ? Phase.Progressing : Phase.AwaitingApproval);
    if (!approved
        || !progress.getShown().equals(rollouts.id() + Phase.Progressing + progress.getWave())) {
      return false;
    }
    if (doubtful) {
      clockRuns |= isDistrusted();
    } else {
      admit(wave);
    }
    if (!wave.isSettled()) {
      progress.setSoaked(-1);
      return false;
    }
    progress.setSoaked(progress.getSoaked() < 0 ? 0 : progress.getSoaked() + elapsed);
    long left = gatesOpen ? 0 : wave.wave().soakTime().toMillis() - progress.getSoaked();
    if (left > 0) {
      clockRuns = true;
      lookAfter(Math.min(left, BEAT_MILLIS), fleet, plugin);
    }
    return left <= 0;
  }

  /**
   * A wave with no cluster may have a misspelt selector, and then its clusters are in a later one.
   */
  private boolean isGate(Census wave) {
    return wave.clusters().isEmpty()
        ? waves.stream().skip(waves.indexOf(wave)).anyMatch(later -> !later.pending().isEmpty())
        : !wave.pending().isEmpty();
  }

  private void admit(Census wave) {
    int size = wave.clusters().size();
    int free = (gatesOpen ? size : wave.wave().concurrency(size)) - wave.undecided().size();
    for (String cluster : wave.ready().stream().limit(Math.max(0, free)).toList()) {
      if (fleet.step.room() == 0 && !changed.isEmpty()) {
        return;
      }
      Pairing pairing = requireNonNull(wave.clusters().get(cluster));
      pairing.setGranted(progress.getTarget());
      pairing.setTrial(true);
      pairing.setBehind(true);
      changed.add(cluster);
      fleet.step.spend(1);
      lookSoon(fleet, plugin);
    }
  }

  private boolean isDistrusted() {
    return !gatesOpen && fleet.step.counter("distrust").getValue() > fleet.step.now();
  }
}
