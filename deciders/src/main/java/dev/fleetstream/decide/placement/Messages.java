package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.Assignment;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.HookControls;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.SecretValue;
import dev.fleetstream.avro.Withdrawal;
import dev.fleetstream.avro.state.ClusterEntry;
import dev.fleetstream.avro.state.HubObject;
import dev.fleetstream.avro.state.Pairing;
import dev.fleetstream.avro.state.PluginEntry;
import dev.fleetstream.avro.state.Removal;
import dev.fleetstream.avro.state.Revision;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.decide.core.StateCodec;
import dev.fleetstream.decide.render.Metadata;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.PluginSpec;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** Tells reconcile of a pairing, unless it has been told the same already. */
record Messages(Fleet fleet, Shipments shipments) {
  /** The ways in which placement lets go of a cluster. Stores hold these names. */
  enum Leave {
    REMOVE,
    /** The objects are forgotten, and not written. */
    ORPHAN,
    /** The objects stay with their marks, and their fields are given up. */
    DISOWN,
    /** Like that, and the marks go. */
    RELEASE,
    /** Like that, and Helm gets the releases. */
    TO_HELM,
    HAND_OVER,
    /** The removal is pending. The objects are still healed, but follow no new revision. */
    HOLD,
    /**
     * Like that, but the plugin stays: what it is to have cannot be sent yet, and a pause has to
     * be.
     */
    WAIT;

    Handover handover() {
      return switch (this) {
        case DISOWN -> Handover.Orphan;
        case RELEASE -> Handover.Release;
        case TO_HELM -> Handover.Helm;
        case REMOVE, ORPHAN, HAND_OVER, HOLD, WAIT -> Handover.None;
      };
    }

    boolean wasSent(Pairing pairing) {
      return pairing.getSent().startsWith(name());
    }
  }

  /** One plugin on one cluster. The spec is null if the hub has no such plugin. */
  record Pair(String plugin, @Nullable PluginSpec spec, ClusterEntry cluster, Pairing pairing) {
    String clusterName() {
      return cluster.getObject().getName();
    }

    @Nullable String paused() {
      return pausedBySpec() == null && pairing.getUnverified()
          ? RestoredPlugin.PAUSE
          : pausedBySpec();
    }

    @Nullable String pausedBySpec() {
      return Selection.pause(plugin, spec, cluster);
    }

    @Nullable String account() {
      return spec == null || spec.serviceAccount() == null
          ? null
          : spec.serviceAccount().userName();
    }
  }

  /** A revision as one cluster is to have it. The spec has the controls of the latest. */
  record Cargo(
      Revision revision,
      ObjectNode spec,
      Layers layers,
      List<ContentPart> content,
      Map<String, SecretValue> secrets,
      List<ReleaseRenders.Ready> releases) {}

  void assign(PluginEntry plugin, Cargo cargo, Pair pair, String why, Cause cause) {
    ClusterEntry cluster = pair.cluster();
    Pairing pairing = pair.pairing();
    List<ContentPart> content = cargo.content();
    int revision = cargo.revision().getNumber();
    String name = plugin.getObject().getName();
    HubObject member = cluster.getObject();
    ObjectNode forReconcile =
        cargo
            .spec()
            .remove(List.of("installStrategy", "parameters", "overrides", "sources"))
            .remove(
                List.of(
                    "paused",
                    "serviceAccount",
                    "deletionPolicy",
                    "maxRemovals",
                    "dependsOn",
                    "rollout"));
    Metadata inherited = Selection.inheritance(cluster);
    Layers layers = cargo.layers();
    Assignment assignment =
        Assignment.newBuilder()
            .setPlugin(name)
            .setToken(0)
            .setRevision(revision)
            .setCommit(cargo.revision().getCommit())
            .setCreated(plugin.getCreated())
            .setSpec(Json.write(forReconcile))
            .setParameters(Json.write(layers.merged()))
            .setLayers(layers.origins())
            .setClusterLabels(new TreeMap<>(member.getLabels()))
            .setClusterAnnotations(new TreeMap<>(member.getAnnotations()))
            .setInheritedLabels(inherited.labels())
            .setInheritedAnnotations(inherited.annotations())
            .setPaused(pair.paused())
            .setAccount(pair.account())
            .setSecrets(cargo.secrets())
            .setApprovedPrune(pairing.getApprovedPrune())
            .setHookControls(hookControls(pair))
            .setContent(content)
            .setReleases(cargo.releases().stream().map(ReleaseRenders.Ready::release).toList())
            .setCause(new Position("", 0, 0L))
            .build();
    String sent = Sha256.of(StateCodec.encode(assignment));
    if (sent.equals(pairing.getSent())) {
      return;
    }
    restart(pair, sent, false, "revision " + revision + " is on its way");
    pairing.setControls(pair.account() + " " + pair.paused());
    pairing.setRevision(revision);
    pairing.setCommit(cargo.revision().getCommit());
    if (pair.paused() == null && pairing.getRunning() != revision) {
      new Rollouts(fleet, plugin).nameOccasion(pair, assignment);
      pairing.setRunning(revision);
    }
    assignment.setToken(pairing.getToken());
    assignment.setRecoveredAt(pairing.getRecoveredAt());
    assignment.setCause(cause.position());
    assignment.setChangedBy(cause.changedBy());
    shipments.ship(name, content, member.getName());
    fleet.tell(member.getName(), ClusterEvent.newBuilder().setAssignment(assignment));
    fleet.step.note(Finding.Assigned, why, member.getName(), name, null);
  }

  /**
   * Lets go of the cluster in one of the ways.
   *
   * @param removal what the guard has just cleared, if anything
   */
  void withdraw(Pair pair, Leave leave, String why, Cause cause, @Nullable Removal removal) {
    Pairing pairing = pair.pairing();
    boolean orphan = leave == Leave.ORPHAN || leave.handover() != Handover.None;
    boolean frozen = leave != Leave.REMOVE && !orphan;
    // What was sent only to be previewed must not be written once the pause ends, nor what may be
    // out of date.
    boolean previewed =
        frozen && pair.paused() == null && pairing.getRevision() != pairing.getRunning();
    String paused = leave == Leave.HAND_OVER || previewed ? why : pair.paused();
    String controls = pair.account() + " " + paused;
    HookControls hooks = hookControls(pair);
    String sent = leave + " " + controls + (hooks == null ? "" : " " + hooks);
    if (sent.equals(pairing.getSent())
        || (leave == Leave.WAIT && controls.equals(pairing.getControls()))) {
      return;
    }
    restart(pair, sent, !frozen, leave == Leave.WAIT ? why : "removing: " + why);
    pairing.setControls(controls);
    Withdrawal withdrawal =
        Withdrawal.newBuilder()
            .setPlugin(pair.plugin())
            .setToken(pair.pairing().getToken())
            .setOrphan(orphan)
            .setHandover(leave.handover())
            .setChartDefaults(leave.handover() == Handover.Helm ? chartDefaults(pair) : Map.of())
            .setFrozen(frozen)
            .setHookControls(hooks)
            .setPaused(paused)
            .setAccount(pair.account())
            .setWaited(removal != null && removal.getSince() + Grace.MILLIS <= fleet.step.now())
            .setApproved(removal != null && removal.getHold() != 0)
            .setCause(cause.position())
            .setChangedBy(cause.changedBy())
            .build();
    pairing.setWithdrawal(withdrawal);
    fleet.tell(pair.clusterName(), ClusterEvent.newBuilder().setWithdrawal(withdrawal));
    String fate =
        switch (leave) {
          case REMOVE -> "";
          case HOLD -> "; its removal is pending";
          case WAIT -> "; its objects stay as they are";
          case ORPHAN, DISOWN, RELEASE, TO_HELM, HAND_OVER -> "; its objects stay";
        };
    fleet.step.note(
        leave == Leave.WAIT ? Finding.Deferred : Finding.Withdrawn,
        why + fate,
        pair.clusterName(),
        pair.plugin(),
        null);
  }

  private @Nullable HookControls hookControls(Pair pair) {
    PluginEntry plugin = fleet.plugins.get(pair.plugin());
    if (plugin == null) {
      return null;
    }
    Map<String, String> annotations = plugin.getObject().getAnnotations();
    HookControls controls =
        new HookControls(
            annotations.getOrDefault(WellKnownKeys.RETRY_HOOKS, ""),
            Stream.of(annotations.getOrDefault(WellKnownKeys.SKIP_DELETE_HOOKS, "").split(",", -1))
                .map(String::strip)
                .anyMatch(cluster -> cluster.equals("*") || cluster.equals(pair.clusterName())),
            plugin.getDeleted());
    return controls.equals(HookControls.newBuilder().build()) ? null : controls;
  }

  /** Of the revision that the cluster has. */
  private Map<String, String> chartDefaults(Pair pair) {
    Map<String, String> defaults = new TreeMap<>();
    Optional.ofNullable(fleet.plugins.get(pair.plugin()))
        .flatMap(plugin -> new Revisions(fleet, plugin).edition(pair.pairing().getRevision()))
        .stream()
        .flatMap(edition -> edition.getCharts().stream())
        .forEach(
            chart ->
                Optional.ofNullable(chart.getDefaults())
                    .ifPresent(token -> defaults.put(chart.getRelease(), token)));
    return defaults;
  }

  private void restart(Pair pair, String sent, boolean removing, String message) {
    StatusRequests.expectReport(fleet, pair.cluster());
    Pairing pairing = pair.pairing();
    pairing.setWithdrawal(null);
    pairing.setHeldPrune(null);
    pairing.setWouldWrite(null);
    pairing.setIncomplete(true);
    pairing.setToken(fleet.next("token"));
    pairing.setSent(sent);
    pairing.setRemoving(removing);
    pairing.setSound(false);
    pairing.setState(InstallationState.Applying);
    pairing.setMessage(message);
  }
}
