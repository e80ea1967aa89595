package dev.fleetstream.decide.reconcile.state.targets;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookResync;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.PodEviction;
import dev.fleetstream.avro.state.SeenVersion;
import dev.fleetstream.decide.edits.UndoAnnotation;
import dev.fleetstream.decide.hooks.HookRuns;
import dev.fleetstream.decide.hooks.HookTrigger;
import dev.fleetstream.decide.hooks.Pods;
import dev.fleetstream.decide.reconcile.compose.TargetScopes;
import dev.fleetstream.decide.reconcile.state.lifecycle.Availabilities;
import dev.fleetstream.decide.reconcile.state.lifecycle.CommandWindow;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectState;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.lifecycle.SeenVersions;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HookConditions;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.objects.Identity;
import java.util.List;
import java.util.Objects;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

/** The objects in hooks' scopes. Each change marks the target dirty, and judging it follows. */
public record HookTargets(
    ClusterTables tables,
    HookEvaluator evaluator,
    GeneratedObjects generated,
    ObjectWrites writes,
    CommandWindow window) {
  private static final int FORBIDDEN = 403;

  /** Call {@link #update} next. */
  public HookTarget track(ObjectChange change, String resource) {
    HookTarget target =
        HookTarget.newBuilder()
            .setRef(change.getObject())
            .setResource(resource)
            .setVersion(SeenVersions.afterEvent(null, change))
            .setWrites(ObjectWrites.initial(tables.step.position()))
            .setSince(tables.step.position().getOffset())
            .build();
    tables.targets.put(idOf(target), target);
    return target;
  }

  /** Stores a newer version, and runs the hooks over it. */
  public void update(
      HookTarget target, SeenVersion version, String json, HookTrigger trigger, WriteCause cause) {
    if (!Objects.equals(version.getUid(), target.getVersion().getUid())) {
      // Same name, new UID. The old one's generated objects survive if the new one generates them
      // too.
      dropGenerated(target, cause);
      target.setSince(tables.step.position().getOffset());
      ObjectWrites.resetBackoff(target.getWrites());
    }
    ObjectNode live = tables.step.parse(json);
    target.setVersion(version);
    target.setAvailability(
        new Availabilities(tables, ObjectRole.TARGET)
            .next(target.getRef(), target.getAvailability(), live));
    tables.targetsLive.put(idOf(target), json);
    evaluator.evaluate(target, live, trigger, cause);
    noteIfReplacement(target, live);
    tables.markDirty(target);
  }

  /** Runs changed hooks over it, now or after its command in flight. */
  void resync(HookTarget target, HookResync resync) {
    resync.getPlugins().forEach(target.getRefusals()::remove);
    target.setAwaitedResyncs(
        Stream.concat(target.getAwaitedResyncs().stream(), resync.getPlugins().stream())
            .distinct()
            .toList());
    tables.markDirty(target);
    if (target.getWrites().getInFlight() == null) {
      tables.attempt(
          ObjectRole.TARGET,
          idOf(target),
          () -> {
            if (isServed(target.getRef())) {
              reevaluate(target, WriteCause.of(resync));
            } else {
              remove(target, WriteCause.of(resync));
            }
          });
    }
  }

  /** Runs the hooks over the version that is known. */
  public void reevaluate(HookTarget target, WriteCause cause) {
    target.setAwaitedResyncs(List.of());
    if (target.getAction() != Action.Inspect) {
      evaluator.evaluate(target, tables.lastSeen(target), new HookTrigger.Existing(), cause);
    }
    tables.markDirty(target);
  }

  /**
   * For when the time has changed its health. A command in flight ends with an evaluation anyway.
   */
  public void checkHealth(String id) {
    HookTarget target = tables.targets.get(id);
    if (target != null && target.getWrites().getInFlight() == null) {
      tables.attempt(
          ObjectRole.TARGET, id, () -> reevaluate(target, WriteCause.of(target.getWrites())));
    }
  }

  public void written(HookTarget target) {
    target.getRuns().stream()
        .filter(run -> target.getWriters().contains(run.getPlugin()))
        .forEach(HookRuns::finish);
    writes.succeeded(target.getWrites());
    target.setAction(null);
  }

  public void refused(HookTarget target, CommandHeader command, Failure failure) {
    String why = ObjectWrites.refusal(command, failure);
    boolean permanent = failure.getKind() == FailureKind.Permanent;
    // With no watch, only another attempt can find that the cause has gone.
    writes.backOff(ObjectState.of(target), why, permanent && isWatched(target));
    // The server has no code of its own for this refusal.
    target.setDisruptionBlocked(
        command.getAction() == Action.Evict && failure.getMessage().contains("disruption budget"));
    // The cause may be one plugin's patch, or a right that one plugin's account lacks.
    boolean separable = permanent || failure.getStatus() == FORBIDDEN;
    if (separable
        && target.getAction() == Action.Patch
        && (target.getOnePluginAtATime() || target.getWriters().size() > 1)) {
      if (target.getOnePluginAtATime()) {
        target.getRefusals().put(target.getWriters().get(0), why);
      }
      target.setOnePluginAtATime(true);
      reevaluate(target, WriteCause.of(target.getWrites()));
    }
  }

  /**
   * A list by label lacks the object. It may only have lost the label, and still have a patch to
   * undo.
   */
  public void missingFromList(HookTarget target, WriteCause cause) {
    List<String> plugins = HookConditions.pluginsIn(target.getHookConditions());
    // A write that is still due may have been made, with its outcome lost.
    boolean mayBePatched =
        target.getAction() != null || UndoAnnotation.isOn(tables.lastSeen(target));
    if (plugins.isEmpty() || !mayBePatched) {
      remove(target, cause);
      return;
    }
    target.setAction(Action.Inspect);
    target.setWriters(plugins);
    target.setReason("see whether it has gone");
    ObjectWrites.resetBackoff(target.getWrites());
    tables.markDirty(target);
  }

  public void remove(HookTarget target, WriteCause cause) {
    dropGenerated(target, cause);
    setConditions(target, new TreeMap<>());
    tables.targets.remove(idOf(target));
    tables.targetsLive.remove(idOf(target));
    tables.pending(ObjectRole.TARGET).remove(idOf(target));
  }

  /** Another cluster has taken this one's place. */
  public void forgetAll() {
    for (String id : tables.targets.ids()) {
      HookTarget target = tables.targets.require(id);
      InFlight sent = target.getWrites().getInFlight();
      if (sent != null) {
        window.free(sent.getSequence());
      }
      remove(target, WriteCause.at(tables.step.position()));
    }
  }

  /** Deciding on it has thrown, so the plugins that hook it fail for this target alone. */
  public void fail(HookTarget target, String why) {
    SortedMap<String, String> findings = new TreeMap<>();
    Stream.concat(
            target.getAwaitedResyncs().stream(),
            HookConditions.pluginsIn(target.getHookConditions()).stream())
        .filter(plugin -> tables.hookSets.get(plugin) != null)
        .forEach(plugin -> findings.put(ObjectCondition.HOOK_FAILED.of(plugin), why));
    target.setFindings(findings);
    target.setAction(null);
    target.setWriters(List.of());
    target.setAwaitedResyncs(List.of());
    setConditions(target, findings);
  }

  public void setConditions(HookTarget target, SortedMap<String, String> conditions) {
    target.setHookConditions(
        HookConditions.replace(
            tables, idOf(target), target.getRef(), target.getHookConditions(), conditions));
  }

  public boolean isWatched(HookTarget target) {
    return tables.state.getHooks().getTargetScopes().stream()
        .anyMatch(scope -> TargetScopes.covers(scope.getWatch(), target.getRef()));
  }

  private void dropGenerated(HookTarget target, WriteCause cause) {
    target.getRuns().forEach(run -> generated.dropAll(run, target.getRef(), cause));
    target.setRuns(List.of());
  }

  /** Notes a Pod that may replace one that was evicted. */
  private void noteIfReplacement(HookTarget target, JsonNode live) {
    for (HookRun run : target.getRuns()) {
      PodEviction eviction =
          tables.installations.require(run.getPlugin()).getEvictions().getCurrent();
      if (eviction != null
          && target.getSince() > eviction.getSince()
          && Pods.isPod(live)
          && !Pods.isOver(live)
          && Pods.controller(live).filter(eviction.getController()::equals).isPresent()) {
        eviction.setSuccessor(idOf(target));
      }
    }
  }

  /** A kind that has merely lost one version still has its objects. */
  private boolean isServed(ObjectRef ref) {
    String kind = Identity.groupAndKind(ref.getApiVersion(), ref.getKind());
    return tables.apis.get(Identity.api(ref)) != null
        || tables.apis.ids().stream()
            .map(tables.apis::require)
            .anyMatch(
                api -> Identity.groupAndKind(api.getApiVersion(), api.getKind()).equals(kind));
  }

  private static String idOf(HookTarget target) {
    return ObjectRole.TARGET.idOf(target.getRef());
  }
}
