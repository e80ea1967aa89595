package dev.fleetstream.decide.placement.status;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Connection;
import dev.fleetstream.avro.ConnectionType;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.decide.core.Backoff;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.hub.HubResource;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.rollout.Rollouts;
import dev.fleetstream.decide.placement.store.PlacementCounter;
import dev.fleetstream.decide.placement.store.PlacementTimer;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.Objects;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * The commands that patch a resource on the hub. A resource has at most one in flight, and one
 * timer: for its next write, or for the deadline of that command.
 */
public final class HubCommands {
  /** Changes that come within this time share one write. */
  private static final long WRITE_DELAY_MILLIS = 250;

  /** A cluster's status changes with each of its plugins, and no wave waits for it. */
  private static final long CLUSTER_INTERVAL_MILLIS = 2_000;

  /**
   * A command with no outcome by then is taken to be lost. An applier does not start one that is so
   * old.
   */
  private static final long OUTCOME_MILLIS = 70_000;

  private final Step step;
  private final StatusPublisher publisher;
  private final Rollouts rollouts;

  public HubCommands(Step step, StatusPublisher publisher, Rollouts rollouts) {
    this.step = step;
    this.publisher = publisher;
    this.rollouts = rollouts;
  }

  void scheduleWrite(HubResource resource) {
    if (resource.writes().getDue() == 0) {
      setTimer(
          resource, resource.writes().getInFlight() == 0 ? WRITE_DELAY_MILLIS : OUTCOME_MILLIS);
    }
  }

  /** For the resource's timer. Returns whether a write may follow. */
  boolean takeDueWrite(HubResource resource) {
    if (resource.writes().getDue() == 0 || resource.writes().getDue() > step.now()) {
      return false;
    }
    resource.editWrites().setDue(0);
    if (resource.writes().getInFlight() == 0) {
      return true;
    }
    end(
        resource,
        "no outcome came within "
            + OUTCOME_MILLIS / 1_000
            + " s. No applier is running, or Kafka has lost it");
    return false;
  }

  /**
   * Writes only to a version that is known. A write to a restored resource would give it a new
   * version before the watcher has listed it, and so hide the restore.
   */
  void sendStatusIfChanged(HubResource resource, JsonNode status) {
    HubWrites writes = resource.editWrites();
    String version =
        isAheadOfWatch(resource) ? writes.getWritten() : resource.object().getResourceVersion();
    if (KnownStatuses.mayDifferFromHub(resource, status)
        && !version.equals(writes.getStatusSentFor())) {
      writes.setStatusSentFor(version);
      writes.setRecordedStage("");
      // The watch overwrites this with what the hub really has, and that is compared again.
      writes.setStatus(Json.write(status));
      writes.setUnsure(false);
      send(
          resource,
          "status",
          version,
          Json.array().add(operation("add", "/status", status)),
          PlacementReason.HubStatusChanged.with());
    }
  }

  /** The stage is that of the status which is to follow. */
  void sendMetadata(StoredPlugin plugin, ArrayNode patch, String stage) {
    String version = plugin.object().getResourceVersion();
    plugin.editWrites().setMetadataSentFor(version);
    plugin.editWrites().setRecordedStage(stage);
    send(plugin, null, version, patch, PlacementReason.HubMetadataChanged.with());
  }

  /** Whether the watch has yet to bring the result of the last write. */
  static boolean isAheadOfWatch(HubResource resource) {
    return ResourceVersions.isNewer(
        resource.writes().getWritten(), resource.object().getResourceVersion());
  }

  /** For the outcome of the command in flight. */
  void settle(HubResource resource, Outcome outcome) {
    HubWrites writes = resource.editWrites();
    step.timers().cancel(writes.getDue(), timer(resource), resource.name());
    Failure failure = outcome.getFailure();
    boolean superseded = outcome.getResult() == Result.Superseded;
    if (superseded && !writes.getWritingMetadata()) {
      // The watch brings the version that was in the way, and the status is compared with that.
      note(PlacementReason.HubWriteSettled.with(outcome.getResult()), resource);
      writes.setInFlight(0);
      writes.setUnsure(true);
      setTimer(resource, WRITE_DELAY_MILLIS);
      return;
    }
    if (superseded) {
      writes.setRecordedStage("");
    }
    if (failure == null) {
      writes.setWritten(requireNonNullElse(outcome.getResourceVersion(), writes.getWritten()));
      note(PlacementReason.HubWriteSettled.with(outcome.getResult()), resource);
    }
    end(resource, failure == null ? null : failure.getMessage());
  }

  /**
   * The status cannot say that it cannot be written, so readers learn of errors from the status
   * topic.
   */
  void setError(HubResource resource, boolean ofMetadata, @Nullable String error) {
    HubWrites writes = resource.editWrites();
    String before = StatusPublisher.writeError(writes);
    if (ofMetadata) {
      writes.setMetadataError(
          error == null ? null : "cannot write its finalizer and annotation on the hub: " + error);
    } else {
      writes.setStatusError(error == null ? null : "cannot write its status on the hub: " + error);
    }
    if (Objects.equals(before, StatusPublisher.writeError(writes))) {
      return;
    }
    if (resource instanceof StoredPlugin plugin) {
      publisher.publish(plugin);
    } else if (resource instanceof StoredCluster cluster) {
      publisher.publish(cluster);
    }
  }

  static ObjectNode operation(String op, String path, JsonNode value) {
    return Json.object().put("op", op).put("path", path).set("value", value);
  }

  private void end(HubResource resource, @Nullable String error) {
    HubWrites writes = resource.editWrites();
    writes.setInFlight(0);
    writes.setStatusSentFor("");
    writes.setFailures(error == null ? 0 : writes.getFailures() + 1);
    setError(resource, writes.getWritingMetadata(), error);
    if (error != null) {
      note(PlacementReason.HubWriteFailed.with(error), resource);
      writes.setUnsure(writes.getUnsure() || !writes.getWritingMetadata());
      writes.setMetadataSentFor("");
      writes.setRecordedStage("");
      setTimer(resource, Backoff.millisAfter(writes.getFailures()));
    } else if (resource instanceof StoredPlugin plugin) {
      if (!writes.getWritingMetadata()) {
        rollouts.statusWritten(plugin);
      }
      setTimer(resource, WRITE_DELAY_MILLIS);
    } else {
      setTimer(resource, CLUSTER_INTERVAL_MILLIS);
    }
  }

  private void send(
      HubResource resource,
      @Nullable String subresource,
      String version,
      ArrayNode patch,
      Conclusion why) {
    long sequence = PlacementCounter.COMMAND.next(step);
    resource.editWrites().setInFlight(sequence);
    resource.editWrites().setWritingMetadata(subresource == null);
    setTimer(resource, OUTCOME_MILLIS);
    note(why, resource);
    patch.insert(0, operation("replace", "/metadata/resourceVersion", Json.tree(version)));
    CommandHeader header =
        step.header(sequence)
            .setAction(Action.Patch)
            .setObject(ref(resource))
            .setPlugin(resource.kind() == FleetKind.PLUGIN ? resource.name() : "")
            .setRevision(0)
            .setReason(why.sentence())
            .setCause(step.position())
            .build();
    step.send(
        Command.newBuilder()
            .setHeader(header)
            .setConnection(new Connection(ConnectionType.Hub, null, null, null))
            .setResource(resource.kind().plural())
            .setSubresource(subresource)
            .setBody(Json.write(patch))
            .build());
  }

  private void setTimer(HubResource resource, long delay) {
    resource.editWrites().setDue(step.now() + delay);
    step.timers().set(step.now() + delay, timer(resource), resource.name());
  }

  private void note(Conclusion conclusion, HubResource resource) {
    step.note(conclusion, null, null, ref(resource));
  }

  private static PlacementTimer timer(HubResource resource) {
    return resource.kind() == FleetKind.PLUGIN
        ? PlacementTimer.WRITE_PLUGIN
        : PlacementTimer.WRITE_CLUSTER;
  }

  private static ObjectRef ref(HubResource resource) {
    return new ObjectRef(FleetKind.API_VERSION, resource.kind().kind(), "", resource.name());
  }
}
