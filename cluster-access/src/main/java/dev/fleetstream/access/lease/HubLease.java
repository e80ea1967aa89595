package dev.fleetstream.access.lease;

import static java.util.concurrent.CompletableFuture.completedFuture;
import static java.util.concurrent.CompletableFuture.failedFuture;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.NoAnswerException;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.client.WriteGate;
import dev.fleetstream.access.hub.HubSetup;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.net.URI;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Takes the hub's Lease for an installation, renews it, and admits writes only while no other can
 * have taken it. No clocks are compared: a holder is dead if this process has seen no renewal for
 * {@link #DURATION}.
 *
 * <p>While the hub is unreachable nobody can tell who holds the Lease, and members are still
 * healed.
 */
public final class HubLease implements Service, WriteGate {
  public static final ApiPath PATH =
      ApiPath.of("coordination.k8s.io/v1", "leases")
          .in(WellKnownKeys.HUB_NAMESPACE)
          .named("fleetstream");

  private static final Logger LOG = LoggerFactory.getLogger(HubLease.class);
  private static final Duration DURATION = Duration.ofSeconds(15);
  private static final Duration TIMEOUT = Duration.ofSeconds(4);
  private static final String NAME = "the Lease " + PATH.namespace() + "/" + PATH.name();

  /** A renewal, and when this process first saw it. */
  private record Observation(LeaseRecord lease, ClockReading since) {}

  /**
   * A failed check. {@code lastTry} is when it started, as a process that was frozen during the
   * request sees a timeout long after.
   */
  private record Outage(ApiException cause, ClockReading lastTry) {}

  private final ApiClient hub;
  private final Duration duration;
  private final Duration checkEvery;
  private final Duration renewAfter;
  private final Duration validFor;
  private final Thread thread =
      new ThreadFactoryBuilder()
          .setNameFormat("hub-lease")
          .setDaemon(true)
          .build()
          .newThread(this::run);
  private final Semaphore checkNow = new Semaphore(0);
  private final CompletableFuture<LeaseHolder> holder = new CompletableFuture<>();
  private final CompletableFuture<Boolean> acquired = new CompletableFuture<>();
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private volatile CompletableFuture<Boolean> nextCheck = new CompletableFuture<>();
  private volatile boolean closed;

  /** This installation has renewed the Lease since then. */
  private volatile @Nullable ClockReading renewed;

  private volatile @Nullable Outage outage;
  private volatile @Nullable Observation otherHolder;
  private LeaseRecord lastHeld = LeaseRecord.ABSENT;
  private ClockReading lastRead = ClockReading.now();

  public HubLease(ApiClient hub) {
    this(hub, DURATION);
  }

  HubLease(ApiClient hub, Duration duration) {
    this.hub = hub;
    this.duration = duration;
    this.checkEvery = duration.multipliedBy(2).dividedBy(15);
    this.renewAfter = checkEvery.multipliedBy(3);
    this.validFor = checkEvery.multipliedBy(5);
  }

  /** Only reads the Lease, so that the wait for a dead holder runs while Kafka starts. */
  @Override
  public void start() {

    thread.start();
  }

  /**
   * Returns once this installation holds the Lease, with a client whose writes are behind it.
   *
   * @throws FleetstreamException if another installation is alive, or the hub fails
   */
  public ApiClient acquire(LeaseHolder self) {
    holder.complete(self);
    Futures.await(acquired);
    return hub.behind(this);
  }

  @Override
  public CompletableFuture<?> admit(URI server) {
    if (closed || failure.isDone()) {
      return failedFuture(new NoAnswerException("not sent: this process has given up " + NAME));
    }
    if (isRenewedWithin(validFor)) {
      return completedFuture(true);
    }
    Outage currentOutage = outage;
    boolean toHub = server.equals(hub.server());
    if (currentOutage != null
        && !toHub
        && otherHolder == null
        && currentOutage.lastTry().isSurelyWithin(validFor)) {
      return completedFuture(true);
    }
    CompletableFuture<Boolean> check = nextCheck;
    checkNow.release();
    return check.thenComposeAsync(
        done -> {
          Outage still = outage;
          return still != null && (toHub || otherHolder != null)
              ? failedFuture(new NoAnswerException("not sent: " + explain(still.cause())))
              : admit(server);
        });
  }

  /** An unreachable hub is not reported here, as the hub's watcher reports it. */
  @Override
  public Optional<String> notReady() {
    Observation other = otherHolder;
    Outage currentOutage = outage;
    if (other != null && acquired.isDone()) {
      return Optional.of(NAME + " is held by " + other.lease().description());
    }
    return currentOutage != null && StatusException.hasCode(currentOutage.cause(), 403)
        ? Optional.of(explain(currentOutage.cause()))
        : Optional.empty();
  }

  @Override
  public CompletionStage<Throwable> failure() {
    return failure.minimalCompletionStage();
  }

  /** Call it once the services that write have stopped. */
  @Override
  public void close() {
    closed = true;
    holder.cancel(false);
    checkNow.release();
    try {
      thread.join(TIMEOUT.toMillis());
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }

  private void run() {
    try {
      readEarly();
      LeaseHolder self = holder.get();
      while (!closed) {
        check(self);
        CompletableFuture<Boolean> done = nextCheck;
        nextCheck = new CompletableFuture<>();
        // Writes that wait for another holder's Lease to expire must not turn this into a busy
        // loop.
        Thread.sleep(otherHolder == null ? 0 : checkEvery.toMillis() / 4);
        done.complete(true);
        if (checkNow.tryAcquire(
            otherHolder == null ? checkEvery.toMillis() : 0, TimeUnit.MILLISECONDS)) {
          checkNow.drainPermits();
        }
      }
      leave(self);
    } catch (Exception e) {
      if (!closed) {
        failure.complete(e);
      }
    } finally {
      acquired.completeExceptionally(failure.getNow(new FleetstreamException("stopped")));
      nextCheck.completeExceptionally(
          new NoAnswerException("not sent: this process has given up " + NAME));
    }
  }

  private void readEarly() {
    try {
      otherHolder = new Observation(read(), ClockReading.now());
    } catch (ApiException e) {
      LOG.debug("the first check will report this", e);
    }
  }

  private void check(LeaseHolder self) {
    ClockReading started = ClockReading.now();
    try {
      untilNoConflict(() -> step(self));
      outage = null;
    } catch (ApiException e) {
      if (!acquired.isDone()) {
        throw new FleetstreamException(explain(e), e);
      }
      if (outage == null) {
        LOG.warn("{}", explain(e));
      }
      outage = new Outage(e, started);
    }
  }

  private void step(LeaseHolder self) {
    ClockReading asked = ClockReading.now();
    LeaseRecord lease = read();
    if (!lease.holder().equals(self.identity()) && !mayTake(lease, self)) {
      renewed = null;
      return;
    }
    if (lease.lists(self) && lastHeld.lists(self) && !lease.isSameRenewalAs(lastHeld)) {
      // Another process of this installation has renewed it, some time after the last read.
      renewed = lastRead;
    }
    boolean due = !isRenewedWithin(renewAfter);
    if (due || !lease.lists(self)) {
      lease = write(lease.heldBy(self, due && acquired.isDone()));
      renewed = asked;
    }
    lastHeld = lease;
    lastRead = asked;
    otherHolder = null;
    acquired.complete(true);
  }

  /**
   * Whether the Lease may be taken now. It throws if another installation is alive, or has taken
   * over.
   */
  private boolean mayTake(LeaseRecord lease, LeaseHolder self) {
    // A lower count comes from a restore of the hub, whose holder may be long gone.
    if (acquired.isDone() && lease.transitions() > lastHeld.transitions()) {
      throw taken(lease);
    }
    if (lease.holder().isEmpty() || self.isOfInstallation(lease.holder())) {
      return true;
    }
    Observation first = otherHolder;
    if (first == null || !first.lease().holder().equals(lease.holder())) {
      otherHolder = new Observation(lease, ClockReading.now());
      return false;
    }
    if (!first.lease().isSameRenewalAs(lease)) {
      throw taken(lease);
    }
    if (first.since().leastAge().compareTo(duration) < 0) {
      return false;
    }
    LOG.warn(
        "taking over the hub from {}, which has not renewed {} for {} s",
        lease.description(),
        NAME,
        duration.toSeconds());
    return true;
  }

  private FleetstreamException taken(LeaseRecord lease) {
    renewed = null;
    return new FleetstreamException(
        "another Fleetstream installation %s the hub at %s: %s. A hub can have only one. Stop the other before starting this one, or use the same Kafka and --topic-prefix for both."
            .formatted(
                acquired.isDone() ? "has taken over" : "manages",
                hub.server(),
                lease.description()));
  }

  private void leave(LeaseHolder self) {
    try {
      untilNoConflict(
          () -> {
            LeaseRecord lease = read();
            if (lease.holder().equals(self.identity())) {
              write(lease.leftBy(self));
            }
          });
    } catch (ApiException e) {
      LOG.info("{} is left to expire: {}", NAME, e.getMessage());
    }
  }

  /** Retries after a 409. Each one means that another process has succeeded, so the loop ends. */
  private static void untilNoConflict(Runnable readAndWrite) {
    while (true) {
      try {
        readAndWrite.run();
        return;
      } catch (StatusException e) {
        if (e.code() != 409) {
          throw e;
        }
      }
    }
  }

  private LeaseRecord read() {
    CompletableFuture<Optional<ObjectNode>> answer = client().find(PATH);
    if (acquired.isDone()) {
      // The client's own timeout does not cover a credential plugin that hangs.
      CompletableFuture.delayedExecutor(TIMEOUT.toSeconds() + 1, TimeUnit.SECONDS, Runnable::run)
          .execute(() -> answer.completeExceptionally(new NoAnswerException("timed out")));
    }
    return Futures.await(answer).map(LeaseRecord::of).orElse(LeaseRecord.ABSENT);
  }

  private LeaseRecord write(LeaseRecord lease) {
    if (lease.resourceVersion().equals(LeaseRecord.ABSENT.resourceVersion())) {
      HubSetup.ensureNamespace(client());
    }
    return LeaseRecord.of(
        Futures.await(client().apply(PATH, lease.manifest(duration), ApiClient.Option.FORCE)));
  }

  /** A process that is starting is slow, and has no renewal to miss. */
  private ApiClient client() {
    return acquired.isDone() ? hub.withTimeout(TIMEOUT) : hub;
  }

  private boolean isRenewedWithin(Duration span) {
    ClockReading last = renewed;
    return last != null && last.isSurelyWithin(span);
  }

  private String explain(ApiException cause) {
    if (cause instanceof StatusException status) {
      return "cannot hold %s on the hub: %s%s"
          .formatted(
              NAME,
              status.getMessage(),
              status.code() == 403 ? ". The services need get, create and patch on it." : "");
    }
    return "cannot reach the hub: "
        + cause.getMessage()
        + (acquired.isDone() ? "" : ". Check --kubeconfig and --context.");
  }
}
