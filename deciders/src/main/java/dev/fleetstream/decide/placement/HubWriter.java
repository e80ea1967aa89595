package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.core.Backoff;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.InstallStrategy;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RolloutRecord;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.core.JsonPointer;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The one writer of each resource's status and metadata. It gathers changes for a moment, compares
 * with what the hub has, and has at most one command in flight for an object.
 */
final class HubWriter {
  private static final long GATHER_MILLIS = 250;

  /** A cluster's status changes with each of its plugins, and unlike theirs it holds up no wave. */
  private static final long CLUSTER_PAUSE_MILLIS = 2_000;

  /**
   * A command with no outcome by then is taken for lost. An applier skips one that is much older.
   */
  private static final long OUTCOME_MILLIS = 70_000;

  /** A timer: write a rollout record whose counts have stopped changing. */
  static final String RECORD = "rollout-record";

  private static final long STEADY_MILLIS = 5_000;
  private static final long MAX_RECORD_DELAY_MILLIS = 60_000;

  private final Fleet fleet;

  HubWriter(Fleet fleet) {
    this.fleet = fleet;
  }

  /** The object has been listed. After a restore, its versions may never reach those written. */
  static void listed(HubWrites writes) {
    writes.setWritten("");
    writes.setStatusSentFor("");
  }

  /** Something that the object's status tells of may have changed. */
  void touch(FleetKind kind, String name) {
    HubWrites writes = writes(kind, name);
    if (writes != null && writes.getDue() == 0) {
      schedule(kind, name, writes, writes.getInFlight() == 0 ? GATHER_MILLIS : OUTCOME_MILLIS);
    }
  }

  void write(FleetKind kind, String name) {
    HubWrites writes = writes(kind, name);
    if (writes == null || writes.getDue() == 0 || writes.getDue() > fleet.step.now()) {
      return;
    }
    writes.setDue(0);
    if (writes.getInFlight() != 0) {
      end(
          kind,
          name,
          writes,
          new Failure(
              FailureKind.Transient,
              0,
              "no outcome came within "
                  + OUTCOME_MILLIS / 1_000
                  + " s. No applier is running, or Kafka has lost it",
              false));
      return;
    }
    if (fleet.hub().getCatchingUp()) {
      // The hub's status may know more than this store. Each is looked at afterwards.
      return;
    }
    Statuses statuses = new Statuses(fleet, Json.parse(writes.getStatus()));
    if (kind == FleetKind.CLUSTER) {
      ClusterEntry cluster = fleet.clusters.require(name);
      writeStatus(kind, cluster.getObject(), writes, Json.tree(statuses.of(cluster)));
      return;
    }
    PluginEntry plugin = fleet.plugins.require(name);
    if (plugin.getCursor() != null) {
      return;
    }
    new RestoredPlugin(fleet, plugin).review();
    JsonNode status = Json.tree(statuses.of(plugin));
    if (!writeMetadata(plugin, status)) {
      plugin.getProgress().setShowing(Waves.gist(status));
      Recovery.remember(writes, status);
      writeStatus(kind, plugin.getObject(), writes, status);
      if (writes.getInFlight() == 0 && !differs(writes, status)) {
        Waves.statusWritten(fleet, plugin);
      }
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
    fleet.step.timers().cancel(writes.getDue(), kind.kind(), object.getName());
    Failure failure = outcome.getFailure();
    if (outcome.getResult() == Result.Superseded && !writes.getWritingMetadata()) {
      // The watch brings the version that was in the way, and another look.
      fleet.step.note(Finding.Settled, outcome.getResult().name(), null, null, object);
      writes.setInFlight(0);
      writes.setUnsure(true);
      schedule(kind, object.getName(), writes, GATHER_MILLIS);
      return;
    }
    if (outcome.getResult() == Result.Superseded) {
      writes.setRecorded("");
    }
    if (failure == null) {
      writes.setWritten(requireNonNullElse(outcome.getResourceVersion(), writes.getWritten()));
      fleet.step.note(Finding.Settled, outcome.getResult().name(), null, null, object);
    }
    end(kind, object.getName(), writes, failure);
  }

  private void end(FleetKind kind, String name, HubWrites writes, @Nullable Failure failure) {
    writes.setInFlight(0);
    writes.setStatusSentFor("");
    writes.setFailures(failure == null ? 0 : writes.getFailures() + 1);
    noteError(kind, name, writes, failure);
    if (failure == null) {
      if (kind == FleetKind.PLUGIN && !writes.getWritingMetadata()) {
        Waves.statusWritten(fleet, fleet.plugins.require(name));
      }
      schedule(
          kind, name, writes, kind == FleetKind.CLUSTER ? CLUSTER_PAUSE_MILLIS : GATHER_MILLIS);
    } else {
      fleet.step.note(
          Finding.BackingOff,
          failure.getMessage(),
          null,
          null,
          new ObjectRef(FleetKind.API_VERSION, kind.kind(), "", name));
      writes.setUnsure(writes.getUnsure() || !writes.getWritingMetadata());
      writes.setMetadataSentFor("");
      writes.setRecorded("");
      schedule(kind, name, writes, Backoff.millisAfter(writes.getFailures()));
    }
  }

  /** The status cannot tell that it cannot be written, so readers are told through the topic. */
  private void noteError(FleetKind kind, String name, HubWrites writes, @Nullable Failure failure) {
    String before = Fleet.writeError(writes);
    if (writes.getWritingMetadata()) {
      writes.setMetadataError(
          failure == null
              ? null
              : "cannot write its finalizer and annotation on the hub: " + failure.getMessage());
    } else {
      writes.setStatusError(
          failure == null ? null : "cannot write its status on the hub: " + failure.getMessage());
    }
    if (Objects.equals(before, Fleet.writeError(writes))) {
      return;
    }
    if (kind == FleetKind.CLUSTER) {
      fleet.announce(fleet.clusters.require(name));
    } else {
      fleet.announce(fleet.plugins.require(name));
    }
  }

  /** Returns whether the status has to wait. */
  private boolean writeMetadata(PluginEntry plugin, JsonNode status) {
    HubObject object = plugin.getObject();
    HubWrites writes = plugin.getWrites();
    ArrayNode changes = metadataChanges(plugin, status);
    if (changes.isEmpty()) {
      writes.setWritingMetadata(true);
      noteError(FleetKind.PLUGIN, object.getName(), writes, null);
      return false;
    }
    // The guard would conflict with our own last write. The watch will bring that, and another
    // look.
    if (ResourceVersions.isNewer(writes.getWritten(), object.getResourceVersion())) {
      return true;
    }
    boolean statusHasNews = writes.getWritingMetadata() && writes.getFailures() > 0;
    if (writes.getMetadataSentFor().equals(object.getResourceVersion())
        || (statusHasNews && differs(writes, status))) {
      return false;
    }
    writes.setMetadataSentFor(object.getResourceVersion());
    writes.setRecorded(Waves.gist(status));
    changes.insert(
        0,
        operation("replace", "/metadata/resourceVersion", Json.tree(object.getResourceVersion())));
    send(FleetKind.PLUGIN, object, writes, null, changes, "the finalizer or an annotation is due");
    return true;
  }

  private ArrayNode metadataChanges(PluginEntry plugin, JsonNode status) {
    HubObject object = plugin.getObject();
    ArrayNode changes = Json.array();
    List<String> finalizers = new ArrayList<>(object.getFinalizers());
    if (!plugin.getLeaving() && !finalizers.contains(WellKnownKeys.FINALIZER)) {
      finalizers.add(WellKnownKeys.FINALIZER);
    } else if (plugin.getLeaving() && !fleet.isInstalledAnywhere(object.getName())) {
      finalizers.remove(WellKnownKeys.FINALIZER);
    }
    if (!finalizers.equals(object.getFinalizers())) {
      changes.add(operation("add", "/metadata/finalizers", Json.tree(finalizers)));
    }
    boolean selects =
        Json.text(Json.parse(plugin.getSpec()), "/installStrategy/type")
            .equals(InstallStrategy.Type.Selector.name());
    Map<String, String> due = new TreeMap<>();
    if (selects
        && !plugin.getLeaving()
        && !object.getAnnotations().containsKey(WellKnownKeys.LIFECYCLE)) {
      due.put(WellKnownKeys.LIFECYCLE, "managed");
    }
    new RestoredPlugin(fleet, plugin)
        .record(status)
        .filter(record -> !isDelayed(record, plugin) && isDue(record, plugin, status))
        .ifPresent(record -> due.put(WellKnownKeys.ROLLOUT_RECORD, record.text()));
    JsonPointer annotations = JsonPointer.compile("/metadata/annotations");
    if (!due.isEmpty() && !object.getAnnotated()) {
      changes.add(operation("add", annotations.toString(), Json.object()));
    }
    due.forEach(
        (key, value) ->
            changes.add(
                operation("add", annotations.appendProperty(key).toString(), Json.tree(value))));
    return changes;
  }

  /**
   * A record goes ahead of its status, so no wave starts that a backup would not know of. Where
   * only counts have changed the two take turns, or a growing fleet would never get its status.
   */
  private static boolean isDue(RolloutRecord record, PluginEntry plugin, JsonNode status) {
    HubWrites writes = plugin.getWrites();
    return !record
            .text()
            .equals(plugin.getObject().getAnnotations().get(WellKnownKeys.ROLLOUT_RECORD))
        && !(writes.getRecorded().equals(Waves.gist(status)) && differs(writes, status));
  }

  /** Counts alone wait until they are steady, or each joining cluster would cost a write. */
  private boolean isDelayed(RolloutRecord record, PluginEntry plugin) {
    HubWrites writes = plugin.getWrites();
    String onHub = plugin.getObject().getAnnotations().get(WellKnownKeys.ROLLOUT_RECORD);
    if (onHub == null || onHub.equals(record.text()) || !record.equalsIgnoringCounts(onHub)) {
      writes.setDelayedRecord("");
      return false;
    }
    long now = fleet.step.now();
    // The hash covers the hub's value too, so each write starts a new delay.
    String base = Sha256.of(onHub).substring(0, 8);
    String hash = base + Sha256.of(record.text()).substring(0, 8);
    if (!writes.getDelayedRecord().startsWith(base)) {
      writes.setDelayedRecordDeadline(now + MAX_RECORD_DELAY_MILLIS);
    }
    if (!writes.getDelayedRecord().equals(hash)) {
      String name = plugin.getObject().getName();
      fleet.step.timers().cancel(writes.getDelayedRecordDue(), RECORD, name);
      writes.setDelayedRecord(hash);
      writes.setDelayedRecordDue(Math.min(now + STEADY_MILLIS, writes.getDelayedRecordDeadline()));
      if (writes.getDelayedRecordDue() > now) {
        fleet.step.timers().set(writes.getDelayedRecordDue(), RECORD, name);
      }
    }
    return writes.getDelayedRecordDue() > now;
  }

  private static boolean differs(HubWrites writes, JsonNode status) {
    return writes.getUnsure() || !Json.write(status).equals(writes.getStatus());
  }

  /**
   * Writes only to a version that is known. A write to a restored object would give it a new
   * version before the watcher has listed it, and so hide the restore.
   */
  private void writeStatus(FleetKind kind, HubObject object, HubWrites writes, JsonNode status) {
    String version =
        ResourceVersions.isNewer(writes.getWritten(), object.getResourceVersion())
            ? writes.getWritten()
            : object.getResourceVersion();
    if (differs(writes, status) && !version.equals(writes.getStatusSentFor())) {
      writes.setStatusSentFor(version);
      writes.setRecorded("");
      // The watch overwrites this with what the hub really has, and that is compared again.
      writes.setStatus(Json.write(status));
      writes.setUnsure(false);
      ArrayNode patch =
          Json.array()
              .add(operation("replace", "/metadata/resourceVersion", Json.tree(version)))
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
    writes.setWritingMetadata(subresource == null);
    schedule(kind, object.getName(), writes, OUTCOME_MILLIS);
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
