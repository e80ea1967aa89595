package dev.fleetstream.decide.placement.status;

import dev.fleetstream.avro.ClusterReport;
import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.avro.StatusEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.placement.clusters.StoredCluster;
import dev.fleetstream.decide.placement.hub.HubResource;
import dev.fleetstream.decide.placement.plugins.StoredPlugin;
import dev.fleetstream.decide.placement.rollout.RolloutStatuses;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.wire.Topic;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Writes a resource's entry on the status topic. */
public final class StatusPublisher {
  private final Step step;

  public StatusPublisher(Step step) {
    this.step = step;
  }

  /**
   * Readers take a plugin's entry to mean that every installation reflects its version, so none is
   * written during a fan-out.
   */
  public void publish(StoredPlugin plugin) {
    if (plugin.isFanningOut()) {
      return;
    }
    Progress progress = plugin.progress();
    emit(
        plugin,
        describe(plugin)
            .setSourceVersions(new TreeMap<>(plugin.entry().getSourceVersions()))
            .setRevision(plugin.latestRevision())
            .setProblem(
                Optional.ofNullable(plugin.entry().getProblem())
                    .or(() -> RolloutStatuses.failure(plugin).map(Conclusion::sentence))
                    .orElse(null))
            .setAwaitedWave(
                progress.getPhase() == Phase.AwaitingApproval ? progress.getWave() : null)
            .build());
  }

  public void publish(StoredCluster cluster) {
    ResourceStatus.Builder status = describe(cluster).setUnwanted(cluster.unwanted());
    ClusterReport facts = cluster.facts();
    if (facts != null) {
      status.setVersion(facts.getVersion()).setProblem(facts.getProblem());
    }
    emit(cluster, status.build());
  }

  public void remove(HubResource resource) {
    emit(resource, null);
  }

  static @Nullable String writeError(HubWrites writes) {
    return writes.getMetadataError() != null ? writes.getMetadataError() : writes.getStatusError();
  }

  private static ResourceStatus.Builder describe(HubResource resource) {
    HubObject object = resource.object();
    return ResourceStatus.newBuilder()
        .setKind(resource.kind().kind())
        .setName(object.getName())
        .setUid(object.getUid())
        .setResourceVersion(object.getResourceVersion())
        .setLabels(new TreeMap<>(object.getLabels()))
        .setWriteError(writeError(resource.writes()));
  }

  private void emit(HubResource resource, @Nullable ResourceStatus status) {
    step.emit(
        Topic.STATUS,
        resource.kind().kind() + "/" + resource.name(),
        status == null ? null : new StatusEntry(null, status));
  }
}
