package dev.fleetstream.eventsource.member;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.client.Connections;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.epoch.Epoch;
import dev.fleetstream.eventsource.epoch.EpochController;
import dev.fleetstream.eventsource.epoch.OutputTopic;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Watches one member as its plan says. Its methods may be called from any thread. */
public final class MemberWatcher {

  private final String cluster;
  private final SerialExecutor executor;
  private final Connections connections;
  private final Sealing sealing;

  private final EpochController epochs;
  private @Nullable WatchPlan plan;
  private @Nullable ScopeWatches scopes;
  private volatile @Nullable ClusterProber prober;

  public MemberWatcher(
      String cluster,
      SerialExecutor executor,
      OutputTopic events,
      String instance,
      Connections connections,
      Sealing sealing) {
    this.cluster = cluster;
    this.executor = executor;
    this.connections = connections;
    this.sealing = sealing;

    this.epochs = new EpochController(executor, events, cluster, instance, this::begin);
  }

  /** The plan must have a connection. */
  public void follow(WatchPlan next) {
    executor.execute(
        () -> {
          WatchPlan last = plan;
          plan = next;
          if (last == null) {
            epochs.startEpoch();
          } else if (!connectionOf(last).equals(connectionOf(next))) {
            connections.forget(connectionOf(last));
            epochs.startEpoch();
          } else if (last.getIncarnation() != next.getIncarnation()) {
            epochs.startEpoch();
          } else {
            epochs.observeEpoch(next.getEpoch());
            if (scopes != null) {
              scopes.want(next.getScopes());
            }
          }
        });
  }

  public Optional<String> problem() {
    return epochs.problem();
  }

  public boolean isUnreachable() {
    ClusterProber current = prober;
    return current != null && current.isUnreachable();
  }

  /** Completes when it has stopped publishing. */
  public CompletableFuture<Void> close() {
    return CompletableFuture.runAsync(
        () -> {
          executor.close();
          if (plan != null) {
            connections.forget(connectionOf(plan));
          }
        },
        executor);
  }

  private void begin(Epoch epoch) {
    WatchPlan current = requireNonNull(plan);
    MemberEvents events = new MemberEvents(cluster, epoch, sealing);

    ScopeWatches started = new ScopeWatches(events);
    started.want(current.getScopes());
    scopes = started;
    epoch.executor().onClose(() -> scopes = null);
    ClusterProber created =
        new ClusterProber(epoch.executor(), connections, connectionOf(current), events, started);
    prober = created;
    created.run();
  }

  private static Connection connectionOf(WatchPlan plan) {
    return requireNonNull(plan.getConnection());
  }
}
