package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubListed;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/** Tells from resourceVersions that the hub's etcd has been restored from a backup. */
record RestoreDetector(Fleet fleet) {
  /**
   * Takes in a change. Returns whether it shows an older version of the object than is known, or
   * one that was deleted.
   */
  boolean wentBack(HubChange change, @Nullable HubObject known) {
    String key = change.getDefinitionUid() + " " + change.getKind();
    String seen = fleet.hub().getVersions().get(key);
    String version = change.getResourceVersion();
    if (change.getListId() == null) {
      if (seen != null && ResourceVersions.isNewer(version, seen)) {
        fleet.hub().getVersions().put(key, version);
      }
      return false;
    }
    return notice(
        change.getKind() + " " + change.getName(),
        (known != null && known.getUid().equals(change.getUid()))
            ? ResourceVersions.isNewer(known.getResourceVersion(), version)
                || generation(change) < known.getGeneration()
            : seen != null && !ResourceVersions.isNewer(version, seen));
  }

  /** The same for a plugin's ConfigMaps and Secrets, which have watches of their own. */
  boolean sourceWentBack(HubChange change, PluginEntry plugin) {
    return notice(
        "a source of " + change.getName(),
        change.getSourceVersions().entrySet().stream()
            .anyMatch(
                source -> {
                  String known = plugin.getSourceVersions().getOrDefault(source.getKey(), "");
                  return known.matches("\\d+")
                      && source.getValue().matches("\\d+")
                      && ResourceVersions.isNewer(known, source.getValue());
                }));
  }

  /** Takes in the end of a list. */
  void listed(HubListed listed) {
    Listed list = listed.getList();
    String key = listed.getDefinitionUid() + " " + list.getKind();
    Map<String, String> versions = new TreeMap<>(fleet.hub().getVersions());
    notice(
        "the list of " + list.getKind() + "s",
        ResourceVersions.isNewer(versions.getOrDefault(key, ""), list.getResourceVersion()));
    versions.keySet().removeIf(other -> other.endsWith(" " + list.getKind()));
    if (!fleet.hub().getIncomplete()) {
      versions.put(key, list.getResourceVersion());
    }
    fleet.hub().setVersions(versions);
  }

  /**
   * Whether a restore is why a list lacks a plugin. One with the finalizer cannot just go, unless
   * an installation with a newer store has let it, and then this watcher has only just started.
   */
  boolean tookAway(PluginEntry plugin) {
    return !plugin.getLeaving()
        && (fleet.hub().getRestored()
            || (!fleet.hub().getCatchingUp()
                && plugin.getObject().getFinalizers().contains(WellKnownKeys.FINALIZER)));
  }

  /** It still tells when someone has written to the object since the restore. */
  private static long generation(HubChange change) {
    return change.getJson() == null
        ? Long.MAX_VALUE
        : Json.parse(change.getJson()).at("/metadata/generation").asLong(Long.MAX_VALUE);
  }

  private boolean notice(String what, boolean wentBack) {
    if (wentBack) {
      fleet.hub().setRestored(true);
      fleet.step.note(
          Finding.Observed,
          what + " is older than was known, so the hub has been restored from a backup");
    }
    return wentBack;
  }
}
