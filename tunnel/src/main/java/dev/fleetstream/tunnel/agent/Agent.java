package dev.fleetstream.tunnel.agent;

import com.google.common.util.concurrent.ThreadFactoryBuilder;
import dev.fleetstream.access.api.ApiException;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.Service;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.RefusedException;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.net.InetSocketAddress;
import java.net.URI;
import java.time.Duration;
import java.time.InstantSource;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionStage;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Keeps a tunnel to the gateway open. It knows nothing of the fleet, and decides nothing. */
public final class Agent implements Service {
  private static final Logger LOG = LoggerFactory.getLogger(Agent.class);

  /**
   * The wait before the next try is up to twice this, so that a fleet's agents do not come at once.
   */
  private static final long RETRY_MILLIS = 1_000;

  private static final long REFUSED_MILLIS = 4_000;

  /** Longer than any caller waits, so that it is the caller who gives up. */
  private static final Duration FORWARD_TIMEOUT = Duration.ofMinutes(5);

  private static final Duration CHECK_CREDENTIAL = Duration.ofHours(1);

  private final ApiClient member;
  private final URI gateway;
  private final InetSocketAddress probes;
  private final CredentialStore credentials;
  private final RequestBudget budget = new RequestBudget();
  private final EventLoop loop = Channels.newLoop("agent-tunnel");
  private final Thread thread =
      new ThreadFactoryBuilder()
          .setNameFormat("agent")
          .setDaemon(true)
          .build()
          .newThread(this::run);
  private final CompletableFuture<Throwable> failure = new CompletableFuture<>();
  private volatile @Nullable String problem = "connecting";
  private volatile boolean closed;

  public Agent(ApiClient member, URI gateway, InetSocketAddress probes, InstantSource clock) {
    this.member = member;
    this.gateway = gateway;
    this.probes = probes;
    this.credentials = new CredentialStore(member, clock);
  }

  @Override
  public void start() {
    Probes.serve(loop, probes, this);

    thread.setUncaughtExceptionHandler((dead, cause) -> failure.complete(cause));
    thread.start();
  }

  @Override
  public Optional<String> notReady() {
    return Optional.ofNullable(problem);
  }

  @Override
  public CompletionStage<Throwable> failure() {
    return failure.minimalCompletionStage();
  }

  @Override
  public void close() {
    closed = true;
    thread.interrupt();
    loop.shutdownGracefully(0, 2, TimeUnit.SECONDS).awaitUninterruptibly();
  }

  private void run() {
    try {
      while (!closed) {
        long wait = RETRY_MILLIS;
        try {
          serve();
          report("the connection to the gateway has ended");
        } catch (RefusedException refusal) {
          report("the gateway refuses it: " + refusal.getMessage());
          wait = REFUSED_MILLIS;
        } catch (ApiException e) {
          report("cannot use its own cluster's API server: " + e.getMessage());
        } catch (FleetstreamException e) {
          report(String.valueOf(e.getMessage()));
        }
        Thread.sleep(ThreadLocalRandom.current().nextLong(wait / 2, wait * 2));
      }
    } catch (InterruptedException stopped) {
      LOG.debug("stopping");
    }
  }

  /** Returns when the tunnel has closed. */
  private void serve() throws InterruptedException {
    AgentSettings settings = AgentSettings.read(member);
    String clusterUid =
        Json.text(
            Futures.await(member.get(ApiPath.NAMESPACES.named("kube-system"))), "/metadata/uid");
    GatewayClient client = new GatewayClient(loop, gateway, settings, clusterUid);
    Channel tunnel =
        client.openTunnel(
            credentials.current(client, settings.joinToken()),
            () -> new Forwarder(member.withTimeout(FORWARD_TIMEOUT), budget));
    problem = null;
    LOG.info("connected to the gateway at {}", gateway);
    while (!tunnel.closeFuture().await(CHECK_CREDENTIAL.toMillis())) {
      try {
        credentials.current(client, settings.joinToken());
      } catch (FleetstreamException e) {
        LOG.warn("cannot renew its credential: {}", e.getMessage());
      }
    }
  }

  private void report(String why) {
    if (!closed && !why.equals(problem)) {
      LOG.warn("{}", why);
    }
    problem = why;
  }
}
