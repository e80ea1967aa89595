package dev.fleetstream.decide.placement.hub;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.reason.Conclusion;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Tells from resourceVersions that the hub's etcd has been restored from a backup. */
public final class RestoreDetector {
  private final Step step;
  private final HubFreshness hub;

  public RestoreDetector(Step step, HubFreshness hub) {
    this.step = step;
    this.hub = hub;
  }

  /**
   * Takes in a change. Returns whether it shows an older version of the resource than is known, or
   * a resource that was deleted.
   *
   * @param json the resource; null if the change is a deletion
   */
  public boolean wentBack(HubChange change, @Nullable JsonNode json, @Nullable HubResource known) {
    String key = change.getDefinitionUid() + " " + change.getKind();
    String seen = hub.sync().getVersions().get(key);
    String version = change.getResourceVersion();
    if (change.getListId() == null) {
      if (seen != null && ResourceVersions.isNewer(version, seen)) {
        hub.edit().getVersions().put(key, version);
      }
      return false;
    }
    // The generation still tells when someone has written to the resource since the restore.
    long generation =
        json == null ? Long.MAX_VALUE : json.at("/metadata/generation").asLong(Long.MAX_VALUE);
    boolean older =
        (known != null && known.hasUid(change.getUid()))
            ? ResourceVersions.isNewer(known.object().getResourceVersion(), version)
                || generation < known.object().getGeneration()
            : seen != null && !ResourceVersions.isNewer(version, seen);
    return noteIf(older, PlacementReason.ResourceWentBack.with(change.getKind(), change.getName()));
  }

  /** The same for a plugin's ConfigMaps and Secrets, which have watches of their own. */
  public boolean sourceWentBack(HubChange change, Map<String, String> knownVersions) {
    boolean older =
        change.getSourceVersions().entrySet().stream()
            .anyMatch(
                source -> {
                  String known = knownVersions.getOrDefault(source.getKey(), "");
                  return known.matches("\\d+")
                      && source.getValue().matches("\\d+")
                      && ResourceVersions.isNewer(known, source.getValue());
                });
    return noteIf(older, PlacementReason.SourceWentBack.with(change.getName()));
  }

  /** Takes in the end of a list. */
  public void listed(HubListed listed) {
    Listed list = listed.getList();
    String key = listed.getDefinitionUid() + " " + list.getKind();
    Map<String, String> versions = new TreeMap<>(hub.sync().getVersions());
    noteIf(
        ResourceVersions.isNewer(versions.getOrDefault(key, ""), list.getResourceVersion()),
        PlacementReason.ListWentBack.with(list.getKind()));
    versions.keySet().removeIf(other -> other.endsWith(" " + list.getKind()));
    if (!hub.mayHaveLostRecords()) {
      versions.put(key, list.getResourceVersion());
    }
    hub.edit().setVersions(versions);
  }

  /**
   * Whether a restore is why a list lacks a plugin that was not being deleted. One with the
   * finalizer cannot disappear otherwise, unless a Fleetstream with a newer store has removed the
   * finalizer, and in that case this one is still catching up.
   */
  public boolean explainsMissing(HubObject plugin) {
    return hub.sync().getRestored()
        || (!hub.isCatchingUp() && plugin.getFinalizers().contains(WellKnownKeys.FINALIZER));
  }

  /** The list of plugins has been compared with the store. */
  public void reset() {
    hub.edit().setRestored(false);
  }

  private boolean noteIf(boolean wentBack, Conclusion conclusion) {
    if (wentBack) {
      hub.edit().setRestored(true);
      step.note(conclusion);
    }
    return wentBack;
  }
}
