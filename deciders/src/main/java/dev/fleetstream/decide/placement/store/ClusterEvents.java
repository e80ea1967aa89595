package dev.fleetstream.decide.placement.store;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;

/** Placement's way to a cluster's reconcile: the events topic. */
public final class ClusterEvents {
  private ClusterEvents() {}

  public static void send(Step step, String cluster, ClusterEvent.Builder event) {
    step.emit(Topic.EVENTS, cluster, event.build());
  }

  /** Reconcile then forgets the cluster, and leaves its objects in place. */
  public static void sendNotAMember(Step step, String cluster) {
    send(step, cluster, ClusterEvent.newBuilder().setMembership(new Membership(null, List.of())));
  }
}
