package dev.fleetstream.tunnel.gateway;

import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.Lists;
import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.api.StatusException;
import dev.fleetstream.tunnel.credential.GatewayToken;
import dev.fleetstream.tunnel.protocol.Channels;
import dev.fleetstream.tunnel.protocol.RefusedException;
import io.netty.channel.Channel;
import io.netty.channel.EventLoop;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The tunnels that end at this replica. It keeps their members' Leases in step with them. */
final class Tunnels {
  private static final Logger LOG = LoggerFactory.getLogger(Tunnels.class);

  private record Tunnel(GatewayToken credential, Channel connection) {}

  private final Authenticator authenticator;
  private final EventLoop loop;
  private final String address;

  /** A member has two while its agent is replaced, or until a dead one is noticed. */
  private final ListMultimap<String, Tunnel> open = ArrayListMultimap.create();

  /** The members whose newest tunnel is here, and whose Lease does not say so yet. */
  private final Set<String> leasePending = new HashSet<>();

  private final Set<String> writing = new HashSet<>();
  private final Set<String> failing = new HashSet<>();
  private volatile int members;

  /** Other replicas reach this one at the address. */
  Tunnels(Authenticator authenticator, EventLoop loop, String address) {
    this.authenticator = authenticator;
    this.loop = loop;
    this.address = address;
  }

  void add(GatewayToken credential, Channel connection) {
    String cluster = credential.cluster();
    Tunnel tunnel = new Tunnel(credential, connection);
    LOG.info("the agent of {} has connected from {}", cluster, connection.remoteAddress());
    open.put(cluster, tunnel);
    leasePending.add(cluster);
    connection
        .closeFuture()
        .addListener(
            closed -> {
              LOG.info("the agent of {} has disconnected", cluster);
              open.remove(cluster, tunnel);
              reconcile(cluster);
            });
    reconcile(cluster);
  }

  /** The newest. */
  Optional<Channel> to(String cluster) {
    return Lists.reverse(open.get(cluster)).stream().map(Tunnel::connection).findFirst();
  }

  /** The address of the other replica that has a member's tunnel. */
  Optional<String> elsewhere(String cluster) {
    return Optional.of(authenticator.view().lease(cluster).holder())
        .filter(holder -> !holder.isEmpty() && !holder.equals(address));
  }

  /** Frees the Lease of a replica that was killed, so that one which has a tunnel can take it. */
  void holderIsGone(String cluster, String holder) {
    if (elsewhere(cluster).filter(holder::equals).isPresent()) {
      write(cluster, "");
    }
  }

  /** How many members have a tunnel here. Safe to call from any thread. */
  int members() {
    return members;
  }

  /** Ends the member's tunnels that are no longer allowed, and takes or frees its Lease. */
  void reconcile(String cluster) {
    List.copyOf(open.get(cluster)).forEach(this::closeIfRevoked);
    members = open.keySet().size();
    String holder = authenticator.view().lease(cluster).holder();
    if (!open.containsKey(cluster) || holder.equals(address)) {
      leasePending.remove(cluster);
    }
    if (authenticator.view().registration(cluster).isEmpty()) {
      return;
    }
    if (open.containsKey(cluster) && (holder.isEmpty() || leasePending.contains(cluster))) {
      write(cluster, address);
    } else if (!open.containsKey(cluster) && holder.equals(address)) {
      write(cluster, "");
    }
  }

  private void closeIfRevoked(Tunnel tunnel) {
    try {
      authenticator.requireNotRevoked(tunnel.credential());
    } catch (RefusedException revoked) {
      open.remove(tunnel.credential().cluster(), tunnel);
      Channels.close(tunnel.connection());
    }
  }

  /** A write that fails is repeated when all members are next reconciled. */
  private void write(String cluster, String holder) {
    if (!writing.add(cluster)) {
      return;
    }
    var unused =
        authenticator
            .view()
            .lease(cluster)
            .heldBy(holder)
            .write(authenticator.hub(), cluster)
            .whenCompleteAsync(
                (written, failure) -> {
                  writing.remove(cluster);
                  if (failure == null || StatusException.hasCode(failure, 409)) {
                    failing.remove(cluster);
                  } else if (failing.add(cluster)) {
                    LOG.warn(
                        "cannot write the Lease of {}, so other replicas cannot reach it: {}",
                        cluster,
                        Futures.message(failure));
                  }
                },
                loop);
  }
}
