package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.StateCodec;
import dev.fleetstream.reconciler.render.Metadata;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.List;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Tells reconcile of a pairing, unless it has been told the same already. */
record Messages(Fleet fleet, Shipments shipments) {
  /** The ways in which placement lets go of a cluster. Stores hold these names. */
  enum Leave {
    REMOVE,
    ORPHAN,
    HAND_OVER
  }

  static boolean isHandedOver(Pairing pairing) {
    return pairing.getSent().startsWith(Leave.HAND_OVER.name());
  }

  static boolean isOrphaned(Pairing pairing) {
    return pairing.getSent().startsWith(Leave.ORPHAN.name());
  }

  void assign(
      PluginEntry plugin,
      PluginSpec spec,
      ClusterEntry cluster,
      Pairing pairing,
      String why,
      Cause cause) {
    List<ContentPart> content = plugin.getContent();
    if (content == null) {
      return;
    }
    String name = plugin.getObject().getName();
    HubObject member = cluster.getObject();
    ObjectNode forReconcile =
        Json.parseObject(plugin.getSpec())
            .remove(List.of("installStrategy", "parameters", "overrides", "sources", "paused"));
    Metadata inherited = Selection.inheritance(cluster);
    Assignment assignment =
        Assignment.newBuilder()
            .setPlugin(name)
            .setToken(0)
            .setRevision(plugin.getRevision())
            .setCreated(plugin.getCreated())
            .setSpec(Json.write(forReconcile))
            .setParameters(Json.write(Selection.parameters(name, spec, cluster)))
            .setClusterLabels(new TreeMap<>(member.getLabels()))
            .setClusterAnnotations(new TreeMap<>(member.getAnnotations()))
            .setInheritedLabels(inherited.labels())
            .setInheritedAnnotations(inherited.annotations())
            .setPaused(Selection.pause(name, spec, cluster))
            .setContent(content)
            .setCause(new Position("", 0, 0L))
            .build();
    String sent = Sha256.of(StateCodec.encode(assignment));
    if (sent.equals(pairing.getSent())) {
      return;
    }
    restart(pairing, sent, false, "revision " + plugin.getRevision() + " is on its way");
    pairing.setRevision(plugin.getRevision());
    assignment.setToken(pairing.getToken());
    assignment.setCause(cause.position());
    assignment.setChangedBy(cause.changedBy());
    shipments.ship(name, content, member.getName());
    fleet.tell(member.getName(), ClusterEvent.newBuilder().setAssignment(assignment));
    fleet.step.note(Finding.Assigned, why, member.getName(), name, null);
  }

  void withdraw(
      String plugin,
      ClusterEntry cluster,
      Pairing pairing,
      Leave leave,
      @Nullable String paused,
      String why,
      Cause cause) {
    String sent = leave + " " + paused;
    if (sent.equals(pairing.getSent())) {
      return;
    }
    String name = cluster.getObject().getName();
    restart(pairing, sent, leave != Leave.HAND_OVER, "removing: " + why);
    Withdrawal withdrawal =
        new Withdrawal(
            plugin,
            pairing.getToken(),
            leave == Leave.ORPHAN,
            cause.position(),
            cause.changedBy(),
            paused,
            leave == Leave.HAND_OVER);
    fleet.tell(name, ClusterEvent.newBuilder().setWithdrawal(withdrawal));
    fleet.step.note(
        Finding.Withdrawn,
        why + (leave == Leave.REMOVE ? "" : "; its objects stay"),
        name,
        plugin,
        null);
  }

  private void restart(Pairing pairing, String sent, boolean removing, String message) {
    pairing.setToken(fleet.next("token"));
    pairing.setSent(sent);
    pairing.setRemoving(removing);
    pairing.setState(InstallationState.Applying);
    pairing.setMessage(message);
  }
}
