package dev.fleetstream.console.api;

import dev.fleetstream.avro.ResourceStatus;
import dev.fleetstream.console.api.HubVersions.Version;
import dev.fleetstream.history.query.Scope;
import dev.fleetstream.history.status.FleetStatus;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.resource.FleetKind;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Tells whether a status reflects what the hub holds. Placement writes a resource's entry after the
 * installations that follow from it, so comparing the resources is enough.
 */
final class StatusFreshness {
  private final HubVersions hub;
  private final Scope scope;
  private final Map<String, Version> clusters;
  private final Map<String, Version> plugins;

  private final List<Unchecked> unchecked = new ArrayList<>();

  /** A source that the console may not read, and the version of it that the status reflects. */
  record Unchecked(String plugin, String pluginUid, String source, String resourceVersion) {}

  private StatusFreshness(HubVersions hub, Scope scope) {
    this.hub = hub;
    this.scope = scope;
    this.clusters = hub.resources(FleetKind.CLUSTER, scope.cluster());
    this.plugins = hub.resources(FleetKind.PLUGIN, scope.plugin());
  }

  static StatusFreshness against(HubVersions hub, Scope scope) {
    return new StatusFreshness(hub, scope);
  }

  /** What the scope names and the hub does not have. */
  List<String> missing() {
    List<String> missing = new ArrayList<>();
    if (scope.cluster() != null && clusters.isEmpty()) {
      missing.add(FleetKind.CLUSTER.kind() + " " + scope.cluster());
    }
    if (scope.plugin() != null && plugins.isEmpty()) {
      missing.add(FleetKind.PLUGIN.kind() + " " + scope.plugin());
    }
    return missing;
  }

  /** The changes on the hub that the status does not reflect yet. */
  List<String> pending(FleetStatus status) {
    List<String> pending = new ArrayList<>(compare(FleetKind.CLUSTER, clusters, status.clusters()));
    pending.addAll(compare(FleetKind.PLUGIN, plugins, status.plugins()));
    // Sources take a request each, so they are read only when they can decide the answer.
    if (pending.isEmpty()) {
      status.plugins().forEach(plugin -> pending.addAll(compareSources(plugin)));
    }
    return pending;
  }

  /** The sources that {@link #pending} could not compare. The client may have the right to. */
  List<Unchecked> unchecked() {
    return unchecked;
  }

  private static List<String> compare(
      FleetKind kind, Map<String, Version> onHub, List<ResourceStatus> taken) {
    List<String> pending = new ArrayList<>();
    Map<String, Version> unseen = new TreeMap<>(onHub);
    for (ResourceStatus resource : taken) {
      Version version = unseen.remove(resource.getName());
      if (version == null) {
        pending.add(kind.kind() + " " + resource.getName() + " was deleted");
      } else if (!version.uid().equals(resource.getUid())
          || ResourceVersions.isNewer(version.resourceVersion(), resource.getResourceVersion())) {
        pending.add(kind.kind() + " " + resource.getName() + " changed");
      } else if (kind == FleetKind.PLUGIN
          && version.lacksFinalizer()
          && resource.getWriteError() == null) {
        // Objects can be in place before the finalizer is, and a deletion would not wait for them.
        pending.add(kind.kind() + " " + resource.getName() + " has no finalizer yet");
      }
    }
    unseen.keySet().forEach(name -> pending.add(kind.kind() + " " + name + " is new"));
    return pending;
  }

  private List<String> compareSources(ResourceStatus plugin) {
    List<String> pending = new ArrayList<>();
    new TreeMap<>(plugin.getSourceVersions())
        .forEach(
            (source, taken) -> {
              if (!hub.mayList(source)) {
                unchecked.add(new Unchecked(plugin.getName(), plugin.getUid(), source, taken));
                return;
              }
              Optional<String> onHub = hub.source(source);
              if (onHub.map(now -> ResourceVersions.isNewer(now, taken)).orElse(!taken.isEmpty())) {
                pending.add("source %s of plugin %s changed".formatted(source, plugin.getName()));
              }
            });
    return pending;
  }
}
