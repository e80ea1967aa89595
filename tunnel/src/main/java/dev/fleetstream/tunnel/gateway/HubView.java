package dev.fleetstream.tunnel.gateway;

import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.api.Query;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.tunnel.credential.AgentRegistration;
import dev.fleetstream.tunnel.credential.GatewayKeys;
import io.netty.channel.EventLoop;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** All that the gateway knows of the hub: its own Secret, the FleetClusters and their Leases. */
final class HubView implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(HubView.class);

  private final ApiClient hub;
  private final HubCache secret;
  private final HubCache clusters;
  private final HubCache leases;
  private volatile @Nullable GatewayKeys keys;
  private volatile @Nullable String keysProblem;

  /** The listener is told, on the event loop, of each member of which something has changed. */
  HubView(ApiClient hub, EventLoop loop, Consumer<String> listener) {
    this.hub = hub;
    this.secret =
        new HubCache(
            hub,
            new Query(GatewayKeys.SECRET.named(""), null, GatewayKeys.SECRET.name(), false),
            loop,
            (name, deleted) -> readKeys());
    this.clusters =
        new HubCache(
            hub,
            Query.all(ApiPath.of(FleetKind.CLUSTER)),
            loop,
            (name, deleted) -> {
              listener.accept(name);
              if (deleted) {
                deleteLease(name);
              }
            });
    this.leases =
        new HubCache(
            hub,
            new Query(AgentLease.ALL, AgentLease.LABEL, false),
            loop,
            (name, deleted) -> listener.accept(AgentLease.clusterOf(name)));
  }

  /** Completes once it has read everything. */
  CompletableFuture<?> start() {
    return CompletableFuture.allOf(secret.start(), clusters.start(), leases.start());
  }

  /** Empty until the first member with an agent is added. */
  Optional<GatewayKeys> keys() {
    return Optional.ofNullable(keys);
  }

  Optional<AgentRegistration> registration(String cluster) {
    return clusters.get(cluster).flatMap(AgentRegistration::of);
  }

  List<AgentRegistration> registrations() {
    return clusters.all().stream().flatMap(each -> AgentRegistration.of(each).stream()).toList();
  }

  AgentLease lease(String cluster) {
    return leases
        .get(AgentLease.path(cluster).name())
        .map(AgentLease::of)
        .orElse(AgentLease.ABSENT);
  }

  /** Safe to call from any thread. */
  Optional<String> problem() {
    return secret
        .problem()
        .or(clusters::problem)
        .or(leases::problem)
        .or(() -> Optional.ofNullable(keysProblem));
  }

  @Override
  public void close() {
    List.of(secret, clusters, leases).forEach(HubCache::close);
  }

  /** The keys in use outlive a Secret that is deleted or damaged, so that no agent is cut off. */
  private void readKeys() {
    try {
      secret.get(GatewayKeys.SECRET.name()).map(GatewayKeys::of).ifPresent(read -> keys = read);
      keysProblem = null;
    } catch (FleetstreamException e) {
      LOG.error("{}", e.getMessage());
      keysProblem = keys == null ? e.getMessage() : null;
    }
  }

  /** Only a deletion that was seen counts: a restore may bring the Lease back first. */
  private void deleteLease(String cluster) {
    if (!lease(cluster).equals(AgentLease.ABSENT)) {
      var unused = hub.delete(AgentLease.path(cluster), null, ApiClient.Propagation.Background);
    }
  }
}
