package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.PruneAnswer;
import dev.fleetstream.avro.PruneRequest;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.decide.render.ObjectPatterns;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Tells reconcile whether objects may be deleted. They may not while a plugin that is still to come
 * to the cluster, or to be upgraded there, has one of them, or has content that is not known.
 */
record PruneRequests(Fleet fleet, Selection selection, Delivery delivery, Shipments shipments) {
  /**
   * A plugin that cannot be read holds back what others let go of up to this long after its last
   * change. One that has long been broken is no successor, and holds up nothing.
   */
  private static final long RELATED_MILLIS = 600_000;

  void answer(String name, PruneRequest request) {
    ClusterEntry cluster = fleet.clusters.get(name);
    if (cluster == null) {
      fleet.step.note(Finding.Stale, "the cluster has left the fleet", name, null, null);
      return;
    }
    Optional<String> refusal =
        fleet.hub().getCatchingUp()
            ? Optional.of("until the hub has been listed")
            : fleet.plugins.ids().stream()
                .filter(other -> !other.equals(request.getPlugin()) || awaitsRevision(other, name))
                .flatMap(other -> refusal(other, cluster, request).stream())
                .findFirst();
    fleet.tell(
        name,
        ClusterEvent.newBuilder()
            .setPruneAnswer(
                new PruneAnswer(request.getPlugin(), request.getAsked(), refusal.orElse(null))));
    fleet.step.note(
        refusal.isPresent() ? Finding.Deferred : Finding.Observed,
        refusal.map(why -> "its old objects stay " + why).orElse("its old objects may be deleted"),
        name,
        request.getPlugin(),
        null);
  }

  /** The plugin's own next revision may have the objects again. */
  private boolean awaitsRevision(String plugin, String cluster) {
    Pairing pairing = fleet.pairings(plugin).get(cluster);
    return pairing != null
        && pairing.getObstacleState() == InstallationState.Waiting
        && fleet.plugins.get(plugin) != null;
  }

  private Optional<String> refusal(String name, ClusterEntry cluster, PruneRequest request) {
    List<String> refusals = new ArrayList<>();
    PluginEntry plugin = fleet.plugins.require(name);
    if (!plugin.getLeaving()) {
      fleet.step.attempt(
          "the objects of the plugin " + name,
          () -> refusal(plugin, cluster, request).ifPresent(refusals::add),
          why -> unread(name, plugin.getChanged(), request).ifPresent(refusals::add));
    }
    return refusals.stream().findFirst();
  }

  private Optional<String> refusal(PluginEntry plugin, ClusterEntry cluster, PruneRequest request) {
    String name = plugin.getObject().getName();
    if (plugin.getFetching()) {
      // Its new selector is not in force yet either.
      return Optional.of(
          "until the source of the plugin " + name + " has been fetched, which may have them");
    }
    Pairing pairing = fleet.pairings(name).get(cluster.getObject().getName());
    if (plugin.getProblem() == null
        && plugin.getCursor() == null
        && (pairing == null || hasClaimedAll(plugin, pairing))) {
      return Optional.empty();
    }
    PluginSpec spec = Json.bind(Json.parse(plugin.getSpec()), PluginSpec.class);
    Selection.Verdict verdict = selection.judge(plugin.getObject(), spec, cluster);
    if (verdict instanceof Selection.Unwanted || verdict instanceof Selection.HandedOver) {
      return Optional.empty();
    }
    return Optional.ofNullable(plugin.getProblem())
        .flatMap(problem -> unread(name, plugin.getChanged(), request))
        .or(
            () ->
                plugin.getRevision() == 0 || (pairing != null && hasClaimedAll(plugin, pairing))
                    ? Optional.empty()
                    : wanted(plugin, spec, cluster, request));
  }

  private static boolean hasClaimedAll(PluginEntry plugin, Pairing pairing) {
    return pairing.getToken() != 0
        && pairing.getWithdrawal() == null
        && !pairing.getIncomplete()
        && pairing.getRevision() == plugin.getProgress().getTarget();
  }

  /** Looks into the revision that the cluster is to get. */
  private Optional<String> wanted(
      PluginEntry plugin, PluginSpec spec, ClusterEntry cluster, PruneRequest request) {
    String name = plugin.getObject().getName();
    Pairing scratch = Pairing.newBuilder().setState(InstallationState.Waiting).build();
    Messages.Cargo cargo =
        delivery
            .pack(
                plugin,
                plugin.getProgress().getTarget(),
                new Messages.Pair(name, spec, cluster, scratch),
                /* preview= */ true)
            .orElse(null);
    if (cargo == null) {
      return scratch.getObstacleState() == InstallationState.Failed
          ? unread(name, plugin.getChanged(), request)
          : Optional.of(
              "until the chart of the plugin " + name + " has been rendered, which may have them");
    }
    ObjectPatterns patterns =
        ObjectPatterns.of(
            Json.bind(cargo.spec(), PluginSpec.class),
            cargo.content(),
            part -> shipments.names(name, part));
    return request.getObjects().stream()
        .filter(patterns::mayHave)
        .findFirst()
        .map(
            id ->
                "until the plugin %s has come, which is about to take %s"
                    .formatted(name, Identity.describe(id)));
  }

  private static Optional<String> unread(String plugin, long since, PruneRequest request) {
    return Optional.of(
            "while the plugin "
                + plugin
                + " cannot be read, as it may have them. Fix or delete that plugin")
        .filter(why -> since + RELATED_MILLIS > request.getReleased());
  }
}
