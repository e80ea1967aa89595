package dev.fleetstream.applier.delivery;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.kube.objects.ObjectRefs;
import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Queue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executor;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Gives each cluster a queue of its own, which runs many commands at a time, and those for one
 * object in order.
 */
final class ClusterQueues {
  static final int MAX_IN_FLIGHT = 32;

  private final CommandRunner runner;
  private final BrokerClock clock;
  private final BiConsumer<DeliveredCommand, Outcome> report;
  private final Consumer<Throwable> fatal;
  private final Executor workers;
  private final Map<String, ClusterQueue> clusters = new HashMap<>();

  /**
   * @param report returns before the object's next command starts, which keeps outcomes in order
   * @param fatal hears of a command that ended with no outcome reported
   */
  ClusterQueues(
      CommandRunner runner,
      BrokerClock clock,
      BiConsumer<DeliveredCommand, Outcome> report,
      Consumer<Throwable> fatal,
      Executor workers) {
    this.runner = runner;
    this.clock = clock;
    this.report = report;
    this.fatal = fatal;
    this.workers = workers;
  }

  synchronized void submit(DeliveredCommand delivery) {
    ClusterQueue cluster = clusters.computeIfAbsent(delivery.cluster(), name -> new ClusterQueue());
    Task task = new Task(delivery);
    Queue<Task> forObject =
        cluster.byObject.computeIfAbsent(task.object, object -> new ArrayDeque<>(1));
    forObject.add(task);
    if (forObject.size() == 1) {
      cluster.ready.add(task);
    }
    advance(cluster);
  }

  private void advance(ClusterQueue cluster) {
    while (cluster.running < MAX_IN_FLIGHT && !cluster.ready.isEmpty()) {
      Task task = cluster.ready.remove();
      Failure knownFailure = task.knownFailure;
      cluster.running++;
      var unused =
          CompletableFuture.completedFuture(task)
              .thenComposeAsync(started -> run(cluster, started, knownFailure), workers)
              .thenRun(() -> finish(cluster, task))
              .exceptionally(
                  error -> {
                    fatal.accept(error);
                    return null;
                  });
    }
  }

  private CompletableFuture<Void> run(
      ClusterQueue cluster, Task task, @Nullable Failure knownFailure) {
    DeliveredCommand delivery = task.delivery;
    if (delivery.backlog().isAbandoned()) {
      return CompletableFuture.completedFuture(null);
    }
    Optional<String> reasonToSkip = delivery.reasonToSkip(clock.millis());
    if (reasonToSkip.isPresent()) {
      Outcome outcome =
          notStarted(delivery, new Failure(FailureKind.Transient, 0, reasonToSkip.get(), false));
      outcome.setSkipped(true);
      report.accept(delivery, outcome);
      return CompletableFuture.completedFuture(null);
    }
    if (knownFailure != null) {
      report.accept(delivery, notStarted(delivery, knownFailure));
      return CompletableFuture.completedFuture(null);
    }
    return runner
        .run(delivery.command())
        .thenAcceptAsync(
            outcome -> {
              Failure failure = outcome.getFailure();
              if (failure != null && failure.getKind() == FailureKind.Unreachable) {
                failQueued(cluster, delivery, failure);
              }
              report.accept(delivery, outcome);
            },
            workers);
  }

  /**
   * Fails the queued commands for the same connection without a request. A command that comes
   * later, or names other credentials, is still tried.
   */
  private synchronized void failQueued(
      ClusterQueue cluster, DeliveredCommand failed, Failure failure) {
    cluster.byObject.values().stream()
        .flatMap(Queue::stream)
        .filter(
            task ->
                task.delivery.command().getConnection().equals(failed.command().getConnection()))
        .forEach(task -> task.knownFailure = failure);
  }

  private synchronized void finish(ClusterQueue cluster, Task task) {
    cluster.running--;
    Queue<Task> forObject = requireNonNull(cluster.byObject.get(task.object));
    forObject.remove();
    if (forObject.isEmpty()) {
      cluster.byObject.remove(task.object);
    } else {
      cluster.ready.add(forObject.element());
    }
    if (cluster.byObject.isEmpty()) {
      clusters.remove(task.delivery.cluster());
    }
    advance(cluster);
  }

  private static Outcome notStarted(DeliveredCommand delivery, Failure failure) {
    return Outcome.newBuilder()
        .setCommand(delivery.command().getHeader())
        .setResult(Result.Failed)
        .setFailure(failure)
        .setTime(System.currentTimeMillis())
        .build();
  }

  private static final class ClusterQueue {
    /** The first task of each object is running or ready. */
    final Map<ObjectKey, Queue<Task>> byObject = new HashMap<>();

    final Queue<Task> ready = new ArrayDeque<>();
    int running;
  }

  private static final class Task {
    final DeliveredCommand delivery;
    final ObjectKey object;

    /** If set before the job starts, it fails with this and asks no server. */
    @Nullable Failure knownFailure;

    Task(DeliveredCommand delivery) {
      ObjectRef ref = delivery.command().getHeader().getObject();
      this.delivery = delivery;
      this.object =
          new ObjectKey(
              ObjectRefs.group(ref.getApiVersion()),
              ref.getKind(),
              ref.getNamespace(),
              ref.getName());
    }
  }

  private record ObjectKey(String group, String kind, String namespace, String name) {}
}
