package dev.fleetstream.reconciler.placement;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.reconciler.core.Backoff;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.Marks;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The one writer of each resource's status and finalizer. It gathers changes for a moment, compares
 * with what the hub has, and has at most one command in flight for an object.
 */
final class HubWriter {
  private static final long GATHER_MILLIS = 250;

  private final Fleet fleet;

  HubWriter(Fleet fleet) {
    this.fleet = fleet;
  }

  /** Something that the object's status tells of may have changed. */
  void touch(FleetKind kind, String name) {
    HubWrites writes = writes(kind, name);
    if (writes != null && writes.getDue() == 0 && writes.getInFlight() == 0) {
      schedule(kind, name, writes, GATHER_MILLIS);
    }
  }

  void write(FleetKind kind, String name) {
    HubWrites writes = writes(kind, name);
    if (writes == null || writes.getDue() == 0 || writes.getDue() > fleet.step.now()) {
      return;
    }
    writes.setDue(0);
    Statuses statuses = new Statuses(fleet, Json.parse(writes.getStatus()));
    if (kind == FleetKind.CLUSTER) {
      ClusterEntry cluster = fleet.clusters.require(name);
      writeStatus(kind, cluster.getObject(), writes, Json.tree(statuses.of(cluster)));
      return;
    }
    PluginEntry plugin = fleet.plugins.require(name);
    if (plugin.getCursor() == null && !writeFinalizer(plugin)) {
      writeStatus(kind, plugin.getObject(), writes, Json.tree(statuses.of(plugin)));
    }
  }

  void settled(Outcome outcome) {
    ObjectRef object = outcome.getCommand().getObject();
    FleetKind kind = FleetKind.of(object.getKind()).orElseThrow();
    HubWrites writes = writes(kind, object.getName());
    if (writes == null || writes.getInFlight() != outcome.getCommand().getSequence()) {
      fleet.step.note(Finding.Duplicate, "no such command is in flight", null, null, object);
      return;
    }
    writes.setInFlight(0);
    Failure failure = outcome.getFailure();
    writes.setFailures(failure == null ? 0 : writes.getFailures() + 1);
    writes.setError(failure == null ? null : failure.getMessage());
    if (failure == null) {
      fleet.step.note(Finding.Settled, outcome.getResult().name(), null, null, object);
      schedule(kind, object.getName(), writes, GATHER_MILLIS);
    } else {
      fleet.step.note(Finding.BackingOff, failure.getMessage(), null, null, object);
      writes.setUnsure(true);
      writes.setFinalizersSentFor("");
      schedule(kind, object.getName(), writes, Backoff.millisAfter(writes.getFailures()));
    }
  }

  /** Returns whether it sent a command. */
  private boolean writeFinalizer(PluginEntry plugin) {
    HubObject object = plugin.getObject();
    HubWrites writes = plugin.getWrites();
    boolean present = object.getFinalizers().contains(Marks.FINALIZER);
    boolean add = !present && !plugin.getLeaving();
    boolean remove = present && plugin.getLeaving() && !fleet.isInstalledAnywhere(object.getName());
    // If patching the plugin is forbidden, every other attempt goes to its status.
    boolean yieldTurn = writes.getFailures() % 2 == 1;
    if (!(add || remove)
        || writes.getFinalizersSentFor().equals(object.getResourceVersion())
        || yieldTurn) {
      return false;
    }
    List<String> finalizers = new ArrayList<>(object.getFinalizers());
    if (add) {
      finalizers.add(Marks.FINALIZER);
    } else {
      finalizers.remove(Marks.FINALIZER);
    }
    writes.setFinalizersSentFor(object.getResourceVersion());
    ArrayNode patch =
        Json.array()
            .add(
                operation(
                    "replace", "/metadata/resourceVersion", Json.tree(object.getResourceVersion())))
            .add(operation("add", "/metadata/finalizers", Json.tree(finalizers)));
    send(
        FleetKind.PLUGIN,
        object,
        writes,
        null,
        patch,
        add ? "add the finalizer" : "remove the finalizer");
    return true;
  }

  private void writeStatus(FleetKind kind, HubObject object, HubWrites writes, JsonNode status) {
    String text = Json.write(status);
    if (writes.getUnsure() || !text.equals(writes.getStatus())) {
      // The watch overwrites this with what the hub really has, and that is compared again.
      writes.setStatus(text);
      writes.setUnsure(false);
      ArrayNode patch =
          Json.array()
              .add(operation("test", "/metadata/uid", Json.tree(object.getUid())))
              .add(operation("add", "/status", status));
      send(kind, object, writes, "status", patch, "the status changed");
    }
  }

  private void send(
      FleetKind kind,
      HubObject object,
      HubWrites writes,
      @Nullable String subresource,
      JsonNode patch,
      String reason) {
    writes.setInFlight(fleet.next("command"));
    ObjectRef ref = new ObjectRef(FleetKind.API_VERSION, kind.kind(), "", object.getName());
    fleet.step.note(Finding.Commanded, reason, null, null, ref);
    fleet.step.send(
        Command.newBuilder()
            .setHeader(
                fleet
                    .step
                    .header(writes.getInFlight())
                    .setAction(Action.Patch)
                    .setObject(ref)
                    .setPlugin(kind == FleetKind.PLUGIN ? object.getName() : "")
                    .setRevision(0)
                    .setReason(reason)
                    .setCause(fleet.step.position())
                    .build())
            .setConnection(new Connection(ConnectionType.Hub, null, null, null))
            .setResource(kind.plural())
            .setSubresource(subresource)
            .setBody(Json.write(patch))
            .build());
  }

  private void schedule(FleetKind kind, String name, HubWrites writes, long delay) {
    writes.setDue(fleet.step.now() + delay);
    fleet.step.timers().set(writes.getDue(), kind.kind(), name);
  }

  private @Nullable HubWrites writes(FleetKind kind, String name) {
    if (kind == FleetKind.CLUSTER) {
      ClusterEntry cluster = fleet.clusters.get(name);
      return cluster == null ? null : cluster.getWrites();
    }
    PluginEntry plugin = fleet.plugins.get(name);
    return plugin == null || plugin.getDeleted() ? null : plugin.getWrites();
  }

  private static ObjectNode operation(String op, String path, JsonNode value) {
    return Json.object().put("op", op).put("path", path).set("value", value);
  }
}
