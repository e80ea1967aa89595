package dev.fleetstream.acceptance.benchmark;

import java.io.IOException;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.MethodOrderer;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.TestMethodOrder;

/** Fleetstream and its peers, in turn, on the same API servers. See docs/performance.md. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
@TestMethodOrder(MethodOrderer.OrderAnnotation.class)
class PeersBenchmark {
  static final String OURS = "Fleetstream";
  private static final String RATE = "Rollout, objects a second";
  private static final String HEAL = "Edit to restored";
  private static final String BUSY = "Edit to restored beside a rollout";
  private static final int WARM_UPS = Integer.getInteger("benchmark.warmups", 5);
  private static final int EDITS = 200;
  private static final int REST_SECONDS = Integer.getInteger("benchmark.rest", 30);

  private final Arena arena = new Arena();
  private final Figures figures = new Figures("peers");

  @AfterAll
  void report() throws IOException {
    figures.write(RATE, HEAL + ", p50 in ms", BUSY + ", p99 in ms");
  }

  @Test
  @Order(1)
  void raw() {
    rollOut("Raw apply", new RawApply(arena), arena.load("raw", Arena.MEMBERS));
  }

  @Test
  @Order(2)
  void kubectl() {
    rollOut("kubectl", new KubectlApply(arena), arena.load("kubectl", Arena.MEMBERS));
  }

  @Test
  @Order(3)
  void operator() throws Exception {
    try (PeerOperator operator = new PeerOperator(arena)) {
      Load load = arena.load("operator", Arena.MEMBERS);
      rollOut("Operator", operator, load);
      try (Vandal vandal = vandal(load)) {
        heal("Operator", vandal);
        rest("Operator", operator.process);
        healBesideARollout("Operator", operator, vandal);
      }
    }
  }

  @Test
  @Order(4)
  void fleetstream() throws Exception {
    try (Up up = new Up(arena)) {
      Load load = arena.load("ours", Arena.MEMBERS);
      rollOut(OURS, up, load);
      try (Vandal vandal = vandal(load)) {
        heal(OURS, vandal);
        rest(OURS, up.daemon.process);
        healBesideARollout(OURS, up, vandal);
        crash(up, vandal);
      }
    }
  }

  private Vandal vandal(Load load) {
    return new Vandal(arena, load, Arena.MEMBERS.subList(1, Arena.MEMBERS.size()));
  }

  private void rollOut(String who, Contender contender, Load load) {
    for (int version = 0; version < WARM_UPS + Figures.REPEATS; version++) {
      double rate = Load.OBJECTS / arena.timeRollout(contender, load, version);
      arena.assertAt(load, version);
      figures.add(
          version == 0
              ? "First rollout, objects a second"
              : version < WARM_UPS ? "Warming up, objects a second" : RATE,
          who,
          rate);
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
