package dev.fleetstream.eventsource.watch;

import dev.fleetstream.avro.Claim;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a claim and starts a term, and does so again whenever that term can no longer be trusted.
 */
public final class Claimant {
  private static final Logger LOG = LoggerFactory.getLogger(Claimant.class);
  private static final Duration RETRY_LIMIT = Duration.ofSeconds(5);
  private static final Duration STEADY = Duration.ofSeconds(30);
  private static final long NONE = -1;

  private final Strand strand;
  private final Destination destination;
  private final String key;
  private final String instance;
  private final Consumer<Term> work;
  private final Backoff backoff = new Backoff(RETRY_LIMIT);
  private final ClusterWatches watches;
  private Strand current;
  private long epoch = NONE;
  private long heeded = NONE;
  private volatile @Nullable String problem;

  /**
   * Does nothing until {@link #claim} is called.
   *
   * @param work starts a term's lists and watches
   */
  public Claimant(
      Strand strand, Destination destination, String key, String instance, Consumer<Term> work) {
    this.strand = strand;
    this.destination = destination;
    this.key = key;
    this.instance = instance;
    this.work = work;
    this.watches = new ClusterWatches(WatchAge.measured(key, strand, destination.meters()));
    this.current = strand.child();
  }

  /** Ends the current term and starts another. */
  public void claim() {
    Strand term = endTerm();
    // This claim will be newer than any epoch that has been heard of.
    heeded = NONE;
    Outbox outbox = new Outbox(destination, term, this::fail);
    term.execute(
        () ->
            term.when(
                outbox.write(key, destination.claim().apply(new Claim(instance))),
                offset -> begin(new Term(term, outbox, offset, watches))));
  }

  /** The topology listens to this epoch. If it is newer than ours, nobody hears us any more. */
  public void heed(long listenedTo) {
    heeded = listenedTo;
    if (epoch != NONE && heeded > epoch) {
      claim();
    }
  }

  /** Why nothing is being published, if that is so. Safe to call from any thread. */
  public Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  private void begin(Term term) {
    epoch = term.epoch();
    problem = null;
    destination.counter("claims", "Times that a watcher took a cluster and listed it").increment();
    if (heeded > epoch) {
      claim();
      return;
    }
    term.strand().after(STEADY, backoff::reset);
    work.accept(term);
  }

  private void fail(Throwable failure) {
    if (failure instanceof LaterReleaseException later) {
      // Another term would fare no better, so this ends the service.
      endTerm();
      strand.execute(
          () -> {
            throw later;
          });
      return;
    }
    if (failure instanceof KafkaException) {
      String message =
          "cannot write to %s: %s".formatted(destination.topic(), failure.getMessage());
      if (problem == null) {
        LOG.warn("{}: {}. It will claim and list again.", key, message);
      }
      problem = message;
    } else {
      LOG.error("{}: the watcher failed, and will claim and list again", key, failure);
    }
    endTerm().after(backoff.next(), this::claim);
  }

  private Strand endTerm() {
    current.close();
    current = strand.child(this::fail);
    epoch = NONE;
    return current;
  }
}
