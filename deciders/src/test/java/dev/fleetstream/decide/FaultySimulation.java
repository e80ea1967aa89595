package dev.fleetstream.decide;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Claim;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.decide.core.Output;
import dev.fleetstream.decide.core.Timers;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Sentences;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Random;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.avro.specific.SpecificRecordBase;
import tools.jackson.databind.JsonNode;

/** A simulation whose appliers and watchers stall, die, repeat themselves and are replaced. */
final class FaultySimulation extends Simulation {

  /** Checks what a test's own specs promise. */
  interface Observer {
    /** Reconcile has sent a command that may write. */
    void sent(Command command);

    /** A member has accepted a write. Either object is null if there was none. */
    default void wrote(CommandHeader command, JsonNode before, JsonNode after) {}

    /** A command that had its outcome has created this, and nobody will report that. */
    default void createdUnreported(JsonNode object) {}
  }

  /** What may go wrong with one delivery of a command. */
  private enum Fault {
    DELAYED,
    REFUSED,
    ANSWER_LOST,
    APPLIER_DIES,
    APPLIER_FREEZES,
    OUTCOME_DELAYED,
    OUTCOME_REPEATED,
    COMMAND_LOST,
    OUTCOME_LOST
  }

  /** The share of deliveries that meet a fault. */
  double faultRate;

  /** The share of records on which a deciding function throws. */
  double bugRate;

  Observer observer = command -> {};

  private static final Duration COMMAND_LIFETIME = Duration.ofSeconds(60);

  private final Random random;
  private final Invariants invariants;
  private final Map<String, ModelWatcher> watchers = new TreeMap<>();
  private final List<Supplier<String>> journal = new ArrayList<>();

  /** What is held up until {@link #resumeOne}, and what may then go ahead. */
  private final List<Runnable> stalled = new ArrayList<>();

  private final List<Runnable> ready = new ArrayList<>();
  private final List<Runnable> stalledOnHub = new ArrayList<>();

  /** The commands for which some delivery has had an outcome to report. */
  private final Set<String> answered = new HashSet<>();

  private final Map<String, Instant> sentAt = new HashMap<>();

  /** The requests on the renders topic that have no answer, by key. */
  private final Map<String, RenderRequest> openRenders = new TreeMap<>();

  private final boolean lateWrites;
  private Instant decidingAt = Instant.EPOCH;
  private boolean slowHub;
  private long hubEpoch = -1;
  private long deliveries;

  /**
   * @param lateWrites whether an applier may start a command that has had an outcome
   */
  FaultySimulation(Random random, int budget, boolean lateWrites) {
    super(random.nextLong(), budget);
    this.random = random;
    this.lateWrites = lateWrites;
    this.invariants = new Invariants(this);
    note(() -> "the step budget is " + budget);
  }

  /** Adds the properties that repeat a failure, and all that has happened, to its message. */
  void explainFailure(String properties, Runnable histories) {
    try {
      histories.run();
    } catch (AssertionError | RuntimeException e) {
      throw new AssertionError(
          "%s%nRun it again with %s%n%s".formatted(e.getMessage(), properties, journal()), e);
    }
  }

  Invariants invariants() {
    return invariants;
  }

  ModelWatcher watcher(String cluster) {
    return watchers.computeIfAbsent(
        cluster, name -> new ModelWatcher(clusters.get(name), event -> inject(name, event)));
  }

  /** Breaks or replaces the watcher of this cluster, or the hub's. */
  void disturbWatcher(String cluster) {
    switch (random.nextInt(4)) {
      case 0 -> {
        note(() -> "the hub's watcher is replaced");
        replaceHubWatcher();
      }
      case 1 -> {
        note(() -> "the watches of " + cluster + " break");
        watcher(cluster).listAgain();
      }
      default -> {
        note(() -> "the watcher of " + cluster + " is replaced");
        replaceWatcher(cluster);
      }
    }
  }

  void toggleReachable(String cluster) {
    boolean reachable = !watcher(cluster).isReachable();
    note(() -> cluster + (reachable ? " answers again" : " stops answering"));
    watcher(cluster).setReachable(reachable);
  }

  /** What is held up stays so until {@link #resumeOne}. */
  void endFaults() {
    faultRate = 0;
    bugRate = 0;
    clusters.keySet().stream()
        .filter(cluster -> !watcher(cluster).isReachable())
        .forEach(this::toggleReachable);
  }

  /** For a fleet at rest: neither a new watcher nor a change of status causes a write. */
  void checkThatRestIsQuiet() {
    int before = all(Command.class).size();
    ModelCluster cluster = List.copyOf(clusters.values()).get(random.nextInt(clusters.size()));
    disturbWatcher(cluster.name);
    cluster.objects.keySet().stream().findFirst().ifPresent(key -> writeStatus(cluster, key));
    resumeOne();
    pass(Duration.ofMinutes(10));
    Invariants.same(
        all(Command.class).stream()
            .skip(before)
            .map(Command::getHeader)
            .filter(command -> lateWrites || command.getAction() != Action.Inspect)
            .toList(),
        List.of(),
        "a fleet at rest is written to");
  }

  void writeStatus(ModelCluster cluster, String key) {
    cluster.edit(key, live -> live.withObjectProperty("status").put("heartbeat", random.nextInt()));
  }

  /** Has something happen among the next steps, or while there are faults perhaps much later. */
  void soonerOrLater(Runnable event) {
    (faultRate > 0 && random.nextBoolean() ? stalled : ready).add(event);
  }

  /** The log's time for the record that is being decided. */
  Instant decidingAt() {
    return decidingAt;
  }

  /** It changes each time that the hub is listed anew. */
  long hubEpoch() {
    return hubEpoch;
  }

  private void replaceWatcher(String cluster) {
    List<ClusterEvent> stale = watcher(cluster).takeOver();
    stalled.add(() -> stale.forEach(event -> inject(cluster, event)));
  }

  /** The old one had listed the hub, and publishes that when it resumes. */
  private void replaceHubWatcher() {
    Task placement = tasks.get(0);
    hub.list();
    List<HubEvent> stale =
        hub.watch.stream()
            .map(event -> HubEvent.newBuilder(event).setEpoch(hubEpoch).build())
            .toList();
    stalled.add(() -> stale.forEach(event -> placement.append(Topic.HUB_KEY, event)));
    hubEpoch =
        placement.append(
            Topic.HUB_KEY, HubEvent.newBuilder().setClaim(new Claim("watcher")).build());
    hub.watch.clear();
    hub.list();
    openRenders.values().forEach(hub::render);
  }

  /**
   * The consumer groups' offsets are gone. The applier then skips what waits, and the last that it
   * has done.
   */
  void loseOffsets() {
    note(() -> "the offsets are lost");
    restartTopology(true);
    Stream.concat(
            delivered.stream().skip(Math.max(0, delivered.size() - 5)),
            takeWaitingCommands().stream())
        .forEach(command -> send(skipped(command, true)));
  }

  boolean isHubSlow() {
    return slowHub;
  }

  /** While it is slow, each write to the hub is held up. */
  void setSlowHub(boolean slow) {
    slowHub = slow;
    if (!slow) {
      ready.addAll(stalledOnHub);
      stalledOnHub.clear();
    }
  }

  /** Returns whether anything was held up. */
  boolean resumeOne() {
    return !stalled.isEmpty() && ready.add(stalled.remove(random.nextInt(stalled.size())));
  }

  /** Whether the deciding functions have had every change of the hub. */
  boolean hasCaughtUp() {
    return hub.watch.isEmpty()
        && tasks.stream().allMatch(task -> task.next == task.log.size())
        && tasks.stream()
            .flatMap(task -> Timers.wakes(task.store).stream())
            .allMatch(wake -> wake.due() > now().toEpochMilli());
  }

  void note(Supplier<String> line) {
    long time = now().toEpochMilli() - START;
    journal.add(() -> "%7d ms  %s".formatted(time, line.get()));
  }

  String journal() {
    return journal.stream().map(Supplier::get).collect(joining("\n"));
  }

  @Override
  protected void follow(String cluster, WatchPlan plan) {
    if (!cluster.equals(Topic.HUB_KEY)) {
      watcher(cluster).plan(plan);
    } else if (plan.getEpoch() > Math.max(0, hubEpoch)) {
      ready.add(this::replaceHubWatcher);
    } else {
      super.follow(cluster, plan);
    }
  }

  @Override
  void addPossibleSteps(List<Runnable> steps) {
    // The watchers first, as they consume the events of the clusters.
    clusters.keySet().forEach(cluster -> watcher(cluster).addPossibleSteps(steps));
    if (!hub.watch.isEmpty() && hub.watch.element().getEpoch() == null && hubEpoch >= 0) {
      hub.watch.addFirst(HubEvent.newBuilder(hub.watch.remove()).setEpoch(hubEpoch).build());
    }
    super.addPossibleSteps(steps);
    if (!ready.isEmpty()) {
      steps.add(() -> ready.remove(random.nextInt(ready.size())).run());
    }
  }

  /** Skips the wire format, which other tests cover. */
  @Override
  List<Output> decide(Task task, Logged record) {
    boolean throwing = random.nextDouble() < bugRate;
    if (throwing) {
      note(() -> "  deciding throws on " + record.value());
      poisoned.add(record.input().position());
    }
    decidingAt = Instant.ofEpochMilli(record.input().timestamp());
    List<Output> outputs = task.engine.process(task.store, record.input(), record.value());
    for (Output output : outputs) {
      if (output.value() instanceof AuditRecord audited) {
        answered.add(audited.getCommandId());
      } else if (output.topic() == Topic.RENDERS) {
        openRenders.compute(
            output.key(),
            (key, old) ->
                output.value() instanceof RenderRequest request && !request.getAnswered()
                    ? request
                    : null);
      }
    }
    note(() -> "    " + record.input().key() + " " + describe(record.value(), outputs));
    if (record.value() instanceof ClusterEvent event && !throwing) {
      invariants.decided(record.input().key(), event, outputs);
    }
    return outputs;
  }

  @Override
  void execute(Command command) {
    delivered.add(command);
    sentAt.put(command.getHeader().getId(), now());
    if (slowHub && command.getHeader().getCluster().equals(Topic.HUB_KEY)) {
      stalledOnHub.add(() -> deliver(command, false));
    } else {
      deliver(command, false);
    }
  }

  /**
   * @param inherited an earlier applier had the command, so this one cannot tell whether it was
   *     written
   */
  private void deliver(Command command, boolean inherited) {
    if (!lateWrites && answered.contains(command.getHeader().getId())) {
      return;
    }
    if (sentAt.get(command.getHeader().getId()).plus(COMMAND_LIFETIME).isBefore(now())) {
      send(skipped(command, inherited));
      return;
    }
    if (random.nextDouble() >= faultRate) {
      send(carryOut(command, inherited));
      return;
    }
    Fault fault = Fault.values()[random.nextInt(Fault.values().length)];
    note(() -> "  " + fault + ": " + describe(command.getHeader()));
    switch (fault) {
      case DELAYED -> stalled.add(() -> deliver(command, inherited));
      case REFUSED -> send(failed(command, FailureKind.Transient, 429, inherited));
      case ANSWER_LOST -> {
        lose(carryOut(command, inherited), false);
        send(
            random.nextBoolean()
                ? failed(command, FailureKind.Transient, 504, true)
                : failed(command, FailureKind.Unreachable, 0, true));
      }
      case APPLIER_DIES -> {
        lose(carryOut(command, inherited), true);
        (random.nextBoolean() ? stalled : ready).add(() -> deliver(command, true));
      }
      case APPLIER_FREEZES -> {
        ready.add(() -> deliver(command, true));
        if (lateWrites) {
          stalled.add(() -> resumeFrozen(command, inherited));
        }
      }
      case OUTCOME_DELAYED -> {
        Outcome outcome = carryOut(command, inherited);
        answered.add(command.getHeader().getId());
        stalled.add(() -> report(outcome));
      }
      case COMMAND_LOST -> {}
      case OUTCOME_LOST -> lose(carryOut(command, inherited), true);
      case OUTCOME_REPEATED -> {
        Outcome outcome = carryOut(command, inherited);
        send(outcome);
        stalled.add(() -> report(outcome));
      }
    }
  }

  /** Its partition has moved on, so nobody would deliver the command again after this. */
  private void resumeFrozen(Command command, boolean inherited) {
    Outcome outcome = carryOut(command, inherited);
    if (random.nextInt(4) == 0) {
      lose(outcome, false);
      send(failed(command, FailureKind.Transient, 504, true));
    } else {
      invariants.audit.resumedFrozen(command.getHeader());
      send(outcome);
    }
  }

  private void lose(Outcome outcome, boolean withTheApplier) {
    if (answered.contains(outcome.getCommand().getId()) && outcome.getWrites() > 0) {
      if (outcome.getResult() == Result.Created) {
        observer.createdUnreported(Json.parse(outcome.getObject()));
      }
      if (withTheApplier) {
        invariants.audit.lostAfterTheRecord(outcome);
      }
    }
  }

  private Outcome carryOut(Command command, boolean inherited) {
    CommandHeader header = command.getHeader();
    if (!header.getCluster().equals(Topic.HUB_KEY) && !watcher(header.getCluster()).isReachable()) {
      return failed(command, FailureKind.Unreachable, 0, inherited);
    }
    Outcome outcome = invariants.executing(command, () -> answer(command));
    outcome.setUncertain(inherited);
    outcome.setTime(++deliveries);
    if (!header.getCluster().equals(Topic.HUB_KEY)) {
      note(() -> "  executed " + describe(outcome));
    }
    return outcome;
  }

  private Outcome failed(Command command, FailureKind kind, int status, boolean uncertain) {
    return Outcome.newBuilder()
        .setCommand(command.getHeader())
        .setResult(Result.Failed)
        .setFailure(new Failure(kind, status, "injected", false))
        .setUncertain(uncertain)
        .setTime(++deliveries)
        .build();
  }

  private Outcome skipped(Command command, boolean uncertain) {
    Outcome outcome = failed(command, FailureKind.Transient, 0, uncertain);
    outcome.setSkipped(true);
    return outcome;
  }

  private void send(Outcome outcome) {
    answered.add(outcome.getCommand().getId());
    ready.add(() -> report(outcome));
  }

  private static String describe(SpecificRecordBase record, List<Output> outputs) {
    String what = "";
    if (record instanceof ClusterEvent event && event.getOutcome() != null) {
      what = describe(event.getOutcome());
    } else if (record instanceof ClusterEvent event && event.getChange() != null) {
      ObjectChange change = event.getChange();
      what =
          "%s at %s%s"
              .formatted(
                  change.getObject().getName(),
                  change.getResourceVersion(),
                  change.getJson() == null ? ", deleted" : "");
    }
    return ((Decision) outputs.get(outputs.size() - 1).value())
        .getNotes().stream()
            .map(
                note ->
                    Stream.of(
                                note.getCluster(),
                                note.getPlugin(),
                                note.getObject() == null ? null : note.getObject().getName())
                            .filter(Objects::nonNull)
                            .map(name -> name + ": ")
                            .collect(joining())
                        + Sentences.of(note))
            .collect(joining("; ", what + " => ", ""));
  }

  private static String describe(Outcome outcome) {
    return describe(outcome.getCommand())
        + ": "
        + outcome.getResult()
        + (outcome.getRecovered() ? ", recovered" : "")
        + (outcome.getUncertain() ? ", uncertain" : "");
  }

  private static String describe(CommandHeader command) {
    return "%s#%s %s %s"
        .formatted(
            command.getCluster(),
            command.getSequence(),
            command.getAction(),
            ObjectRefs.describe(command.getObject()));
  }
}
