package dev.fleetstream.eventsource.member;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.access.Connections;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.eventsource.watch.Claimant;
import dev.fleetstream.eventsource.watch.Destination;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.eventsource.watch.Term;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/** Follows one member's plan. Its methods may be called from any thread. */
public final class MemberWatcher {

  private final String cluster;
  private final Strand strand;
  private final Connections connections;
  private final Sealing sealing;

  private final Claimant claimant;
  private @Nullable WatchPlan plan;
  private @Nullable Scopes scopes;
  private volatile @Nullable Survey survey;

  public MemberWatcher(
      String cluster,
      Strand strand,
      Destination events,
      String instance,
      Connections connections,
      Sealing sealing) {
    this.cluster = cluster;
    this.strand = strand;
    this.connections = connections;
    this.sealing = sealing;

    this.claimant = new Claimant(strand, events, cluster, instance, this::begin);
  }

  /** The plan has a connection. */
  public void follow(WatchPlan next) {
    strand.execute(
        () -> {
          WatchPlan last = plan;
          plan = next;
          if (last == null) {
            claimant.claim();
          } else if (!connectionOf(last).equals(connectionOf(next))) {
            connections.forget(connectionOf(last));
            claimant.claim();
          } else if (last.getIncarnation() != next.getIncarnation()) {
            claimant.claim();
          } else {
            claimant.heed(next.getEpoch());
            if (scopes != null) {
              scopes.want(next.getScopes());
            }
          }
        });
  }

  public Optional<String> problem() {
    return claimant.problem();
  }

  public boolean isUnreachable() {
    Survey current = survey;
    return current != null && current.isUnreachable();
  }

  /** Completes when it has stopped publishing. */
  public CompletableFuture<Void> close() {
    return CompletableFuture.runAsync(
        () -> {
          strand.close();
          if (plan != null) {
            connections.forget(connectionOf(plan));
          }
        },
        strand);
  }

  private void begin(Term term) {
    WatchPlan current = requireNonNull(plan);
    MemberEvents events = new MemberEvents(cluster, term, sealing);

    Scopes started = new Scopes(events);
    started.want(current.getScopes());
    scopes = started;
    term.strand().onClose(() -> scopes = null);
    Survey looking = new Survey(term.strand(), connections, connectionOf(current), events, started);
    survey = looking;
    looking.run();
  }

  private static Connection connectionOf(WatchPlan plan) {
    return requireNonNull(plan.getConnection());
  }
}
