package dev.fleetstream.eventsource.epoch;

import dev.fleetstream.avro.Claim;
import dev.fleetstream.eventsource.concurrent.JitteredBackoff;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.watch.ClusterWatches;
import dev.fleetstream.eventsource.watch.WatchAge;
import dev.fleetstream.schemas.wire.LaterReleaseException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Consumer;
import org.apache.kafka.common.KafkaException;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Starts a watcher's epoch, and starts another whenever a record may have been lost or another
 * process has started a later one. An epoch starts with a {@link Claim} record, whose offset is its
 * number.
 */
public final class EpochController {
  private static final Logger LOG = LoggerFactory.getLogger(EpochController.class);
  private static final Duration RETRY_LIMIT = Duration.ofSeconds(5);
  private static final Duration RESET_BACKOFF_AFTER = Duration.ofSeconds(30);
  private static final long NONE = -1;

  private final SerialExecutor executor;
  private final OutputTopic output;
  private final String key;
  private final String instance;
  private final Consumer<Epoch> onStart;
  private final JitteredBackoff backoff = new JitteredBackoff(RETRY_LIMIT);
  private final ClusterWatches watches;
  private SerialExecutor current;
  private long ownEpoch = NONE;
  private long latestObserved = NONE;
  private volatile @Nullable String problem;

  /**
   * Does nothing until {@link #startEpoch} is called.
   *
   * @param onStart starts an epoch's lists and watches
   */
  public EpochController(
      SerialExecutor executor,
      OutputTopic output,
      String key,
      String instance,
      Consumer<Epoch> onStart) {
    this.executor = executor;
    this.output = output;
    this.key = key;
    this.instance = instance;
    this.onStart = onStart;
    this.watches = new ClusterWatches(WatchAge.measured(key, executor, output.meters()));
    this.current = executor.child();
  }

  /** Ends the current epoch and starts another. */
  public void startEpoch() {
    SerialExecutor inEpoch = endEpoch();
    // The new epoch will be later than any that has been observed.
    latestObserved = NONE;
    OrderedProducer producer = new OrderedProducer(output, inEpoch, this::fail);
    inEpoch.execute(
        () ->
            inEpoch.when(
                producer.write(key, output.epochStart().apply(new Claim(instance))),
                offset -> begin(new Epoch(inEpoch, producer, offset, watches))));
  }

  /**
   * Takes the epoch that the topology accepts. If that is later than ours, our records are being
   * ignored.
   */
  public void observeEpoch(long observed) {
    latestObserved = observed;
    if (ownEpoch != NONE && latestObserved > ownEpoch) {
      startEpoch();
    }
  }

  /** Why nothing is being published, if that is so. Safe to call from any thread. */
  public Optional<String> problem() {
    return Optional.ofNullable(problem);
  }

  private void begin(Epoch epoch) {
    ownEpoch = epoch.number();
    problem = null;
    output.counter("claims", "Times that a watcher took a cluster and listed it").increment();
    if (latestObserved > ownEpoch) {
      startEpoch();
      return;
    }
    epoch.executor().after(RESET_BACKOFF_AFTER, backoff::reset);
    onStart.accept(epoch);
  }

  private void fail(Throwable failure) {
    if (failure instanceof LaterReleaseException later) {
      // A new epoch would fail in the same way, so this ends the service.
      endEpoch();
      executor.execute(
          () -> {
            throw later;
          });
      return;
    }
    if (failure instanceof KafkaException) {
      String message = "cannot write to %s: %s".formatted(output.topic(), failure.getMessage());
      if (problem == null) {
        LOG.warn("{}: {}. It will start a new epoch and list again.", key, message);
      }
      problem = message;
    } else {
      LOG.error("{}: the watcher failed, and will start a new epoch and list again", key, failure);
    }
    endEpoch().after(backoff.next(), this::startEpoch);
  }

  private SerialExecutor endEpoch() {
    current.close();
    current = executor.child(this::fail);
    ownEpoch = NONE;
    return current;
  }
}
