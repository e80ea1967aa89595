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

/** Gives each cluster a lane of its own, in which the commands for one object keep their order. */
final class ClusterQueues {
  static final int MAX_IN_FLIGHT = 32;

  private final CommandRunner runner;
  private final BrokerClock clock;
  private final BiConsumer<DeliveredCommand, Outcome> report;
  private final Consumer<Throwable> fatal;
  private final Executor workers;
  private final Map<String, Lane> lanes = new HashMap<>();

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
    Lane lane = lanes.computeIfAbsent(delivery.cluster(), cluster -> new Lane());
    Job job = new Job(delivery);
    Queue<Job> line = lane.byObject.computeIfAbsent(job.object, object -> new ArrayDeque<>(1));
    line.add(job);
    if (line.size() == 1) {
      lane.ready.add(job);
    }
    advance(lane);
  }

  private void advance(Lane lane) {
    while (lane.running < MAX_IN_FLIGHT && !lane.ready.isEmpty()) {
      Job job = lane.ready.remove();
      Failure verdict = job.verdict;
      lane.running++;
      var unused =
          CompletableFuture.completedFuture(job)
              .thenComposeAsync(started -> run(lane, started, verdict), workers)
              .thenRun(() -> release(lane, job))
              .exceptionally(
                  error -> {
                    fatal.accept(error);
                    return null;
                  });
    }
  }

  private CompletableFuture<Void> run(Lane lane, Job job, @Nullable Failure verdict) {
    DeliveredCommand delivery = job.delivery;
    if (delivery.backlog().isAbandoned()) {
      return CompletableFuture.completedFuture(null);
    }
    Optional<String> reasonToSkip = delivery.reasonToSkip(clock.millis());
    if (reasonToSkip.isPresent()) {
      Outcome outcome =
          untried(delivery, new Failure(FailureKind.Transient, 0, reasonToSkip.get(), false));
      outcome.setSkipped(true);
      report.accept(delivery, outcome);
      return CompletableFuture.completedFuture(null);
    }
    if (verdict != null) {
      report.accept(delivery, untried(delivery, verdict));
      return CompletableFuture.completedFuture(null);
    }
    return runner
        .run(delivery.command())
        .thenAcceptAsync(
            outcome -> {
              Failure failure = outcome.getFailure();
              if (failure != null && failure.getKind() == FailureKind.Unreachable) {
                condemnQueued(lane, delivery, failure);
              }
              report.accept(delivery, outcome);
            },
            workers);
  }

  /** A command that comes later, or names other credentials, still gets its own try. */
  private synchronized void condemnQueued(Lane lane, DeliveredCommand failed, Failure failure) {
    lane.byObject.values().stream()
        .flatMap(Queue::stream)
        .filter(
            job -> job.delivery.command().getConnection().equals(failed.command().getConnection()))
        .forEach(job -> job.verdict = failure);
  }

  private synchronized void release(Lane lane, Job job) {
    lane.running--;
    Queue<Job> line = requireNonNull(lane.byObject.get(job.object));
    line.remove();
    if (line.isEmpty()) {
      lane.byObject.remove(job.object);
    } else {
      lane.ready.add(line.element());
    }
    if (lane.byObject.isEmpty()) {
      lanes.remove(job.delivery.cluster());
    }
    advance(lane);
  }

  private static Outcome untried(DeliveredCommand delivery, Failure failure) {
    return Outcome.newBuilder()
        .setCommand(delivery.command().getHeader())
        .setResult(Result.Failed)
        .setFailure(failure)
        .setTime(System.currentTimeMillis())
        .build();
  }

  private static final class Lane {
    /** The head of each line is running or ready. */
    final Map<Identity, Queue<Job>> byObject = new HashMap<>();

    final Queue<Job> ready = new ArrayDeque<>();
    int running;
  }

  private static final class Job {
    final DeliveredCommand delivery;
    final Identity object;

    /** If set before the job starts, it fails with this and asks no server. */
    @Nullable Failure verdict;

    Job(DeliveredCommand delivery) {
      ObjectRef ref = delivery.command().getHeader().getObject();
      this.delivery = delivery;
      this.object =
          new Identity(
              ObjectRefs.group(ref.getApiVersion()),
              ref.getKind(),
              ref.getNamespace(),
              ref.getName());
    }
  }

  private record Identity(String group, String kind, String namespace, String name) {}
}
