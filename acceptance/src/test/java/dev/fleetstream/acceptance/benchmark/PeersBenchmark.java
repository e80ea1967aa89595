package dev.fleetstream.acceptance.benchmark;

import java.io.IOException;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Fleetstream and its peers, in turn, on the same API servers. See docs/performance.md. */
class PeersBenchmark {
  static final String OURS = "Fleetstream";
  private static final String RAW = "Raw apply";
  private static final String OPERATOR = "Operator";
  private static final String RATE = "Rollout, objects a second";
  private static final String HEAL = "Edit to restored";
  private static final String BUSY = "Edit to restored beside a rollout";
  private static final int WARM_UPS = Integer.getInteger("benchmark.warmups", 7);
  private static final int EDITS = 200;
  private static final int REST_SECONDS = Integer.getInteger("benchmark.rest", 20);

  private record Entrant(String name, Contender contender, Load load) {}

  private final Arena arena = new Arena();
  private final Figures figures = new Figures("peers");

  @Test
  void sideBySide() throws Exception {
    try (Up up = new Up(arena)) {
      Entrant ours = enter(OURS, up);
      try (PeerOperator operator = new PeerOperator(arena)) {
        Entrant theirs = enter(OPERATOR, operator);
        rollOut(
            List.of(
                enter(RAW, new RawApply(arena)),
                enter("kubectl", new KubectlApply(arena)),
                theirs,
                ours));
        try (Vandal vandal = vandal(theirs.load())) {
          heal(OPERATOR, vandal);
          rest(OPERATOR, operator.process);
          healBesideARollout(OPERATOR, operator, vandal);
        }
      }
      try (Vandal vandal = vandal(ours.load())) {
        heal(OURS, vandal);
        rest(OURS, up.daemon.process);
        healBesideARollout(OURS, up, vandal);
        crash(up, vandal);
      }
    } finally {
      figures.write(RATE, HEAL + ", p50 in ms", BUSY + ", p99 in ms");
    }
  }

  private Entrant enter(String name, Contender contender) {
    String namespace = name.toLowerCase(Locale.ROOT).replace(' ', '-');
    return new Entrant(name, contender, arena.load(namespace, Arena.MEMBERS));
  }

  private Vandal vandal(Load load) {
    return new Vandal(arena, load, Arena.MEMBERS.subList(1, Arena.MEMBERS.size()));
  }

  /** Each round has all entrants, as a shared machine's speed changes from minute to minute. */
  private void rollOut(List<Entrant> entrants) {
    for (int version = 0; version < WARM_UPS + Figures.REPEATS; version++) {
      Map<String, Double> rates = new LinkedHashMap<>();
      for (Entrant entrant : entrants) {
        rates.put(
            entrant.name(),
            Load.OBJECTS / arena.timeRollout(entrant.contender(), entrant.load(), version));
        arena.assertAt(entrant.load(), version);
      }
      String measure =
          version == 0
              ? "First rollout, objects a second"
              : version < WARM_UPS ? "Warming up, objects a second" : RATE;
      rates.forEach((who, rate) -> figures.add(measure, who, rate));
      if (version >= WARM_UPS) {
        rates.forEach(
            (who, rate) -> figures.add("Rollout, % of raw", who, 100 * rate / rates.get(RAW)));
      }
    }
  }

  private void heal(String who, Vandal vandal) throws InterruptedException {
    vandal.strikeWhile(done -> done < EDITS);
    for (int i = 0; i < Figures.REPEATS; i++) {
      percentiles(HEAL, who, vandal.strikeWhile(done -> done < EDITS));
    }
  }

  private void healBesideARollout(String who, Contender contender, Vandal vandal)
      throws InterruptedException {
    Load other = arena.load("beside-" + who.toLowerCase(Locale.ROOT), Arena.MEMBERS.subList(0, 1));
    for (int version : IntStream.range(0, Figures.REPEATS).toArray()) {
      CompletableFuture<Double> rollout =
          CompletableFuture.supplyAsync(() -> arena.timeRollout(contender, other, version));
      percentiles(BUSY, who, vandal.strikeWhile(done -> !rollout.isDone()));
      figures.add("Rollout to one member, objects a second", who, Load.OBJECTS / rollout.join());
      arena.assertAt(other, version);
    }
  }

  private void rest(String who, Process process) throws IOException, InterruptedException {
    List<WriteLog> logs = Arena.MEMBERS.stream().map(arena::writesFromNow).toList();
    TimeUnit.SECONDS.sleep(REST_SECONDS);
    for (int i = 0; i < Figures.REPEATS; i++) {
      double before = Figures.cpuSeconds(process);
      TimeUnit.SECONDS.sleep(REST_SECONDS);
      figures.add(
          "CPU at rest, % of a core",
          who, 100 * (Figures.cpuSeconds(process) - before) / REST_SECONDS);
      figures.add("Resident memory at rest, MB", who, Figures.residentMegabytes(process));
      figures.add("Writes at rest", who, count(logs));
    }
  }

  private void crash(Up up, Vandal vandal) throws InterruptedException {
    for (int i = 0; i < Figures.REPEATS; i++) {
      List<WriteLog> logs = Arena.MEMBERS.stream().map(arena::writesFromNow).toList();
      // Otherwise the last command is delivered again, which changes nothing but is a request.
      TimeUnit.SECONDS.sleep(2);
      long start = System.nanoTime();
      up.daemon.kill();
      up.start();
      vandal.strike();
      figures.add("kill -9 to healing, s", OURS, (System.nanoTime() - start) / 1e9);
      up.daemon.awaitReady();
      TimeUnit.SECONDS.sleep(REST_SECONDS);
      figures.add("Writes on restart, but for the edit and its undoing", OURS, count(logs) - 2);
    }
  }

  private void percentiles(String measure, String who, List<Double> times) {
    figures.add(measure + ", p50 in ms", who, Figures.percentile(times, 50));
    figures.add(measure + ", p99 in ms", who, Figures.percentile(times, 99));
  }

  private static int count(List<WriteLog> logs) {
    return logs.stream().mapToInt(log -> log.next().size()).sum();
  }
}
