package dev.fleetstream.reconciler;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.reconciler.core.Decider;
import dev.fleetstream.reconciler.core.Engine;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Input;
import dev.fleetstream.reconciler.core.MemoryStore;
import dev.fleetstream.reconciler.core.Output;
import dev.fleetstream.reconciler.core.Timers;
import dev.fleetstream.reconciler.placement.Placement;
import dev.fleetstream.reconciler.reconcile.Reconcile;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kafka.WireFormat;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.avro.specific.SpecificRecordBase;
import tools.jackson.databind.node.ObjectNode;

/**
 * Both deciding functions between a model hub and model clusters, in an order that a seed picks.
 */
final class Simulation {
  private static final int PARTITIONS = 2;

  final ModelHub hub = new ModelHub();
  final SortedMap<String, ModelCluster> clusters = new TreeMap<>();
  final List<Output> written = new ArrayList<>();
  final List<Command> delivered = new ArrayList<>();
  final List<Outcome> reported = new ArrayList<>();
  final Map<String, InstallationStatus> installations = new TreeMap<>();
  final List<Task> tasks = new ArrayList<>();

  private final Random random;
  private final List<Command> commands = new ArrayList<>();
  private final List<Outcome> outcomes = new ArrayList<>();
  private final Set<String> watched = new HashSet<>();
  private long now = 1_000_000;

  record Logged(Input input, SpecificRecordBase value) {}

  /** One partition with its store. */
  final class Task {
    final Decider<?> decider;
    final int partition;
    final Engine<?> engine;
    final MemoryStore store = new MemoryStore();
    final List<Logged> log = new ArrayList<>();
    final List<Output> outputs = new ArrayList<>();
    int next;

    <E extends SpecificRecordBase> Task(Decider<E> decider, int partition) {
      this.decider = decider;
      this.partition = partition;
      this.engine = new Engine<>(decider);
    }

    void append(String key, SpecificRecordBase value) {
      log.add(
          new Logged(
              new Input(
                  key, new Position(decider.topic().suffix(), partition, (long) log.size()), now),
              value));
    }

    void processOne() {
      Logged record = log.get(next++);
      List<Output> result =
          engine.process(store, record.input(), WireFormat.encode(record.value()));
      outputs.addAll(result);
      result.forEach(Simulation.this::route);
    }
  }

  Simulation(long seed) {
    random = new Random(seed);
    loseKafka();
  }

  void loseKafka() {
    tasks.clear();
    watched.clear();
    tasks.add(new Task(new Placement(PARTITIONS), 0));
    IntStream.range(0, PARTITIONS)
        .forEach(partition -> tasks.add(new Task(new Reconcile(), partition)));
    hub.list();
  }

  ModelCluster cluster(String name, String labels) {
    return cluster(name, labels, "[]");
  }

  ModelCluster cluster(String name, String labels, String plugins) {
    return clusterWith(name, labels, "plugins: " + plugins);
  }

  ModelCluster clusterWith(String name, String labels, String fields) {
    ObjectNode spec =
        Yamls.object(
            "{connection: {kubeconfigSecret: {namespace: fleetstream, name: x}}, " + fields + "}");
    hub.put(FleetKind.CLUSTER, name, Yamls.object(labels), spec);
    return clusters.computeIfAbsent(name, ModelCluster::new);
  }

  /** A plugin for all clusters, unless the spec has a strategy of its own. */
  void plugin(String name, String spec) {
    ObjectNode tree = Yamls.object(spec);
    tree.putIfAbsent("installStrategy", Yamls.object("{type: Selector, clusterSelector: {}}"));
    hub.put(FleetKind.PLUGIN, name, Json.object(), tree);
  }

  void deliverAgain(Command command) {
    commands.add(command);
  }

  void repeat(Outcome outcome) {
    outcomes.add(outcome);
  }

  void inject(String cluster, ClusterEvent event) {
    route(new Output(Topic.EVENTS, cluster, event));
  }

  /** Runs for a second, which is less than any grace or backoff. */
  void settle() {
    pass(Duration.ofMillis(900));
  }

  void pass(Duration duration) {
    long end = now + duration.toMillis();
    while (true) {
      assertThat(advance(200_000)).as("the pipeline comes to rest").isFalse();
      long due =
          tasks.stream()
              .flatMap(task -> Timers.wakes(task.store).stream())
              .mapToLong(Timers.Wake::due)
              .min()
              .orElse(Long.MAX_VALUE);
      now = Math.max(now, Math.min(due, end));
      if (due > end) {
        return;
      }
      tick();
    }
  }

  /** Lets time pass with no tick. */
  void drift(long millis) {
    now += millis;
  }

  void jump(long millis) {
    now += millis;
    tick();
  }

  /** Takes up to this many steps, and returns whether there was something to do for each. */
  boolean advance(int steps) {
    for (int i = 0; i < steps; i++) {
      List<Runnable> possible = possibleSteps();
      if (possible.isEmpty()) {
        return false;
      }
      possible.get(random.nextInt(possible.size())).run();
    }
    return true;
  }

  String state(String cluster, String plugin) {
    InstallationStatus status = installations.get("installation/" + cluster + "/" + plugin);
    return status == null ? "none" : status.getState() + ": " + status.getMessage();
  }

  <T> List<T> all(Class<T> type) {
    return written.stream().map(Output::value).filter(type::isInstance).map(type::cast).toList();
  }

  List<String> notes(Finding finding) {
    return all(Decision.class).stream()
        .flatMap(decision -> decision.getNotes().stream())
        .filter(note -> note.getCode().equals(finding.name()))
        .map(Note::getMessage)
        .toList();
  }

  private void tick() {
    for (Task task : tasks) {
      Timers.wakes(task.store).stream()
          .filter(wake -> wake.due() <= now)
          .forEach(wake -> task.append(wake.subject(), task.decider.tick(wake.due())));
    }
  }

  private List<Runnable> possibleSteps() {
    List<Runnable> possible = new ArrayList<>();
    tasks.stream()
        .filter(task -> task.next < task.log.size())
        .forEach(task -> possible.add(task::processOne));
    if (!hub.watch.isEmpty()) {
      possible.add(() -> tasks.get(0).append("hub", hub.watch.remove()));
    }
    for (ModelCluster cluster : clusters.values()) {
      if (!cluster.watch.isEmpty()) {
        possible.add(() -> inject(cluster.name, cluster.watch.remove()));
      }
    }
    if (!commands.isEmpty()) {
      possible.add(() -> execute(commands.remove(random.nextInt(commands.size()))));
    }
    if (!outcomes.isEmpty()) {
      possible.add(() -> report(outcomes.remove(0)));
    }
    return possible;
  }

  private void execute(Command command) {
    String cluster = command.getHeader().getCluster();
    delivered.add(command);
    outcomes.add(
        cluster.equals(Topic.HUB_KEY)
            ? hub.execute(command)
            : clusters.get(cluster).execute(command));
  }

  private void report(Outcome outcome) {
    reported.add(outcome);
    String cluster = outcome.getCommand().getCluster();
    if (cluster.equals(Topic.HUB_KEY)) {
      tasks.get(0).append(cluster, HubEvent.newBuilder().setOutcome(outcome).build());
    } else {
      inject(cluster, ClusterEvent.newBuilder().setOutcome(outcome).build());
    }
  }

  private void route(Output output) {
    written.add(output);
    SpecificRecordBase value = output.value();
    switch (output.topic()) {
      case HUB -> tasks.get(0).append(output.key(), value);
      case EVENTS ->
          tasks.get(1 + Topic.partitionOf(output.key(), PARTITIONS)).append(output.key(), value);
      case COMMANDS -> commands.add((Command) value);
      case STATUS ->
          installations.compute(
              output.key(),
              (key, old) -> value == null ? null : ((StatusEntry) value).getInstallation());
      case WATCHES -> {
        if (((WatchPlan) value).getConnection() == null) {
          watched.remove(output.key());
        } else {
          if (watched.add(output.key())) {
            clusters.get(output.key()).discover();
          }
          clusters.get(output.key()).follow(((WatchPlan) value).getScopes());
        }
      }
      case DEAD_LETTERS -> throw new AssertionError(((DeadLetter) value).getReason());
      default -> {}
    }
  }
}
