package dev.fleetstream.decide.placement;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.state.HubWrites;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.Phase;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Progress;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.status.PluginStatus;
import dev.fleetstream.schemas.resource.status.RolloutStatus;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;

/**
 * Takes up a plugin from its status on the hub, after the loss of Kafka's data or with an old
 * store. The status has no room for each cluster's revision. Where its counts do not tell, the
 * cluster is left alone until its wave admits it.
 */
final class Recovery {
  /** In place of a revision. */
  static final int LOST = -1;

  private static final int REMEMBERED = 8;

  private Recovery() {}

  /** Notes a status that this store has sent or seen. */
  static void remember(HubWrites writes, JsonNode status) {
    String hash = hash(status);
    writes.setRollouts(
        Stream.concat(
                Stream.of(hash), writes.getRollouts().stream().filter(other -> !other.equals(hash)))
            .limit(REMEMBERED)
            .toList());
  }

  /**
   * Whether a later store than this one has seen a newer spec, or moved the plugin's rollout on.
   */
  static boolean isAhead(JsonNode status, PluginEntry plugin) {
    HubWrites writes = plugin.getWrites();
    return status.path("rollout").isObject()
        && status.path("revision").asInt(0) >= plugin.getRevision()
        && (status.path("observedGeneration").asLong(0) > plugin.getObject().getGeneration()
            || (!writes.getRollouts().contains(hash(status))
                && !hash(Json.parse(writes.getStatus())).equals(hash(status))));
  }

  /** What the clusters were last sent may be long outdated, so none is healed to it. */
  static void catchUp(Fleet fleet, PluginEntry plugin, JsonNode resource) {
    String name = plugin.getObject().getName();
    restore(plugin, resource.path("status"));
    if (resource.at("/metadata/generation").asLong(0) != plugin.getObject().getGeneration()) {
      // The old spec must not stay in force while the new one's sources are fetched.
      plugin.setContent(null);
    }
    Table<Pairing> pairings = fleet.pairings(name);
    for (String cluster : pairings.ids()) {
      pairings.require(cluster).setRunning(0);
      pairings.require(cluster).setRecoveredAt(plugin.getRevision());
    }
    fleet.step.note(
        Finding.Observed,
        "the hub's status is newer than this store, which goes on from revision "
            + plugin.getRevision(),
        null,
        name,
        null);
  }

  /** Of which revision each wave has. Health and the counts of clusters do not matter. */
  private static String hash(JsonNode status) {
    JsonNode rollout = status.path("rollout");
    ArrayNode gist = Json.array();
    List.of("id", "target", "phase", "wave")
        .forEach(field -> gist.add(rollout.path(field).asString("")));
    rollout.path("waves").forEach(wave -> gist.add(wave.path("updated").asInt(0)));
    return Sha256.of(gist).substring(0, 8);
  }

  static void restore(PluginEntry plugin, JsonNode json) {
    Progress progress = plugin.getProgress();
    progress.setRestoring(
        Json.write(json.path("rollout").isObject() ? json.get("rollout") : Json.object()));
    if (!json.path("rollout").isObject()) {
      return;
    }
    PluginStatus status = Json.bind(json, PluginStatus.class);
    RolloutStatus rollout = requireNonNull(status.rollout());
    plugin.setRevision(status.revision());
    plugin.setRevisionHash(status.revisionHash());
    plugin.setRevisions(
        status.revisions().stream()
            .map(
                each ->
                    new Revision(
                        each.revision(),
                        each.hash(),
                        each.created(),
                        each.commit(),
                        each.released()))
            .toList());
    progress.setTarget(rollout.target());
    progress.setStable(rollout.stable());
    progress.setPhase(
        Arrays.stream(Phase.values())
            .filter(phase -> phase.name().equals(rollout.phase()))
            .findFirst()
            .orElse(Phase.Halted));
    progress.setWave(requireNonNullElse(rollout.wave(), ""));
    progress.setPassed(
        rollout.waves().stream()
            .filter(RolloutStatus.Wave::passed)
            .map(RolloutStatus.Wave::name)
            .toList());
    progress.setStopped(rollout.stop() == null ? 0 : Long.parseLong(rollout.stop()));
    progress.setUndone(progress.getPhase() == Phase.RolledBack && rollout.stop() == null);
    progress.setReason(requireNonNullElse(rollout.reason(), ""));
  }

  /** Grants a cluster what it had, while the plugin is being placed for the first time. */
  static void restore(Progress progress, Messages.Pair pair) {
    if (progress.getRestoring() == null) {
      return;
    }
    JsonNode json = Json.parse(progress.getRestoring());
    Pairing pairing = pair.pairing();
    if (json.isEmpty()) {
      // The pairing may be left from a deleted plugin of the same name.
      pairing.setGranted(0);
      pairing.setRunning(0);
      return;
    }
    grant(Json.bind(json, RolloutStatus.class), progress, pair);
  }

  /** Grants a cluster what it had when the rollout's status was written. */
  static void grant(RolloutStatus rollout, Progress progress, Messages.Pair pair) {
    Pairing pairing = pair.pairing();
    boolean over =
        List.of(Phase.Complete.name(), Phase.RolledBack.name()).contains(rollout.phase());
    pairing.setGranted(
        over
            ? rollout.target()
            : rollout.waves().stream()
                .filter(wave -> wave.name().equals(pairing.getWave()))
                .findFirst()
                .map(wave -> revision(rollout, wave, pair.clusterName()))
                .orElse(LOST));
    pairing.setTrial(
        !over && Rollouts.isUnderWay(progress) && pairing.getGranted() == progress.getTarget());
  }

  private static int revision(RolloutStatus rollout, RolloutStatus.Wave wave, String cluster) {
    if (wave.updated() == wave.clusters()
        || (wave.updatedClusters() != null && wave.updatedClusters().contains(cluster))) {
      return rollout.target();
    }
    // The status lags behind a wave that is admitting clusters.
    boolean admitting =
        rollout.phase().equals(Phase.Progressing.name())
            && (wave.passed() || wave.name().equals(rollout.wave()));
    return admitting
            || wave.previous() == null
            || (wave.updated() > 0 && wave.updatedClusters() == null)
        ? LOST
        : wave.previous();
  }
}
