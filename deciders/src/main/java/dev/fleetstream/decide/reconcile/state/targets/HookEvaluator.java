package dev.fleetstream.decide.reconcile.state.targets;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.PodEviction;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.edits.UndoAnnotation;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.Composition;
import dev.fleetstream.decide.hooks.HookRuns;
import dev.fleetstream.decide.hooks.HookTrigger;
import dev.fleetstream.decide.hooks.Pods;
import dev.fleetstream.decide.hooks.UnhookedObject;
import dev.fleetstream.decide.reconcile.compose.HookRegistry;
import dev.fleetstream.decide.reconcile.state.audit.AuditTrail;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.HookConditions;
import dev.fleetstream.decide.reconcile.state.tables.Installations;
import dev.fleetstream.decide.reconcile.state.tables.ObjectCondition;
import dev.fleetstream.decide.reconcile.state.tables.WriteCause;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.resource.Drift;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ArrayNode;
import tools.jackson.databind.node.ObjectNode;

/**
 * Runs the hooks over one hook target, and so chooses its next action and the objects to generate
 * for it.
 */
public record HookEvaluator(
    ClusterTables tables,
    HookRegistry registry,
    GeneratedObjects generated,
    ObjectWrites writes,
    AuditTrail audit) {

  void evaluate(HookTarget target, ObjectNode live, HookTrigger trigger, WriteCause cause) {
    ObjectRef ref = target.getRef();
    boolean ending = live.at("/metadata/deletionTimestamp").isString();
    Set<String> owners = owners(live);
    boolean foreign = !ending && !hasOneWriter(ref, live);
    // Nothing can be created in a namespace that is being deleted.
    List<ActiveHook> all =
        ending && ref.getKind().equals("Namespace") ? List.of() : registry.on(ref);
    List<ActiveHook> hooks =
        all.stream()
            .filter(
                hook ->
                    hook.watches(ref)
                        && !owners.contains(hook.plugin())
                        && (foreign || hook.makesChildren()))
            .toList();
    List<ActiveHook> elsewhere = all.stream().filter(hook -> !hook.watches(ref)).toList();

    UnhookedObject unhooked;
    String damage = null;
    try {
      unhooked = UnhookedObject.ofLive(live, foreign);
    } catch (FleetstreamException e) {
      unhooked = new UnhookedObject(live, live, foreign, List.of());
      damage = e.getMessage();
    }
    HookRegistry.Evaluation evaluation =
        registry.evaluate(
            unhooked,
            hooks,
            elsewhere,
            target.getRuns(),
            trigger,
            plugins -> turn(target, plugins));
    target.getRefusals().keySet().retainAll(evaluation.unpaused().changed());
    target.setOnePluginAtATime(
        target.getOnePluginAtATime() && !evaluation.unpaused().changed().isEmpty());
    List<HookRun> runs = evaluation.unpaused().runs();
    if (trigger instanceof HookTrigger.Changed) {
      runs.stream()
          .filter(HookRun::getDue)
          .forEach(
              run ->
                  tables.step.note(
                      ReconcileReason.HookTriggered.with(run.getHook()),
                      null,
                      run.getPlugin(),
                      ref));
    }
    updateGenerated(target, live, hooks, runs, cause);
    for (HookRun run : runs) {
      if (!evaluation.unpaused().changed().contains(run.getPlugin())) {
        HookRuns.finish(run);
      } else if (damage != null) {
        HookRuns.fail(run, damage);
      }
    }
    target.setRuns(runs);
    evaluation
        .unpaused()
        .skips()
        .forEach(
            skip ->
                tables.step.note(
                    ReconcileReason.HookSkipped.with(skip.hook(), skip.why()),
                    null,
                    skip.plugin(),
                    ref));
    setFindings(target, live, hooks, evaluation, trigger, cause);
    chooseAction(target, live, ending || damage != null ? null : evaluation.allowed(), cause);
  }

  /** One plugin's faulty change must not hold up the others'. Those that were refused go last. */
  private static List<String> turn(HookTarget target, List<String> plugins) {
    return target.getOnePluginAtATime()
        ? plugins.stream()
            .sorted(Comparator.comparing(target.getRefusals()::containsKey))
            .limit(1)
            .toList()
        : plugins;
  }

  private void updateGenerated(
      HookTarget target,
      ObjectNode live,
      List<ActiveHook> hooks,
      List<HookRun> runs,
      WriteCause cause) {
    for (HookRun old : target.getRuns()) {
      if (runs.stream()
          .noneMatch(
              run ->
                  run.getPlugin().equals(old.getPlugin()) && run.getHook().equals(old.getHook()))) {
        generated.dropAll(old, target.getRef(), cause);
      }
    }
    for (HookRun run : runs) {
      ActiveHook hook = hookOf(run, hooks);
      if (!hook.makesChildren()) {
        generated.dropAll(run, target.getRef(), cause);
      } else if (run.getDue() && run.getError() == null) {
        try {
          generated.generate(hook, run, target.getRef(), live, cause);
        } catch (FleetstreamException e) {
          HookRuns.fail(run, e.getMessage());
        }
      }
    }
  }

  private void setFindings(
      HookTarget target,
      ObjectNode live,
      List<ActiveHook> hooks,
      HookRegistry.Evaluation evaluation,
      HookTrigger trigger,
      WriteCause cause) {
    String name = ObjectRefs.describe(target.getRef());
    Map<String, String> findings = new TreeMap<>();
    for (HookRun run : target.getRuns()) {
      HookConditions.addRun(
          findings,
          run,
          target.getRef(),
          PodAvailability.problem(target.getAvailability(), live, tables.step.now()).orElse(null));
      if (run.getUnpatched() && !Pods.isOver(live)) {
        ActiveHook hook = hookOf(run, hooks);
        boolean evictable =
            hook.replacesPods() && Pods.controller(live).isPresent() && PrunePolicy.allows(live);
        String advice =
            hook.bound().admissionMark() == null
                ? ", and a new one gets it only with admission: true"
                : "";
        findings.put(
            (evictable ? ObjectCondition.EVICTABLE : ObjectCondition.UNPATCHED).of(run.getPlugin()),
            "%s needs replacement: it lacks the patch of the hook %s%s"
                .formatted(name, run.getHook(), advice));
      }
    }
    evaluation
        .withheld()
        .forEach(
            plugin ->
                findings.put(ObjectCondition.HOOK_WITHHELD.of(plugin), "would change " + name));
    for (String plugin : evaluation.unpaused().changed()) {
      if (!evaluation.allowed().changed().contains(plugin)
          && !evaluation.withheld().contains(plugin)) {
        String refusal = target.getRefusals().get(plugin);
        findings.put(
            (refusal == null ? ObjectCondition.HOOK_WRITING : ObjectCondition.HOOK_FAILED)
                .of(plugin),
            requireNonNullElse(refusal, ""));
      }
    }
    for (String plugin : evaluation.unpaused().disturbed()) {
      if (Installations.hasDriftMode(tables.installation(plugin), Drift.Mode.Report)) {
        String why = "what the hooks changed in " + name + " was edited on the cluster";
        findings.put(ObjectCondition.HOOK_DRIFTED.of(plugin), why);
        if (!target.getFindings().containsKey(ObjectCondition.HOOK_DRIFTED.of(plugin))
            && trigger instanceof HookTrigger.Changed changed) {
          audit.recordDrift(
              tables.installation(plugin), plugin, target.getRef(), why, cause, changed.change());
        }
      }
    }
    target.setFindings(findings);
  }

  private void chooseAction(
      HookTarget target, ObjectNode live, @Nullable Composition result, WriteCause cause) {
    Action action = null;
    String patch = null;
    List<String> writers = evictors(target);
    if (result != null && !result.changed().isEmpty()) {
      UndoAnnotation.write(result.object(), result.contributions());
      ArrayNode operations = JsonPatches.between(live, result.object());
      if (!operations.isEmpty()) {
        action = Action.Patch;
        patch = Json.write(operations);
        writers = List.copyOf(result.changed());
        target.setReason(reason(target, writers.get(0)));
      }
    }
    if (action == null && !writers.isEmpty()) {
      action = Action.Evict;
      target.setReason("it lacks a hook's patch, and its controller will replace it");
    }
    if (action != null
        && (target.getAction() == null
            || (cause.otherWriter() == null && !Objects.equals(patch, target.getPatch())))) {
      writes.request(target.getWrites(), cause);
    }
    if (action != target.getAction()
        || (target.getWrites().getError() != null && !Objects.equals(patch, target.getPatch()))) {
      ObjectWrites.resetBackoff(target.getWrites());
    }
    target.setAction(action);
    target.setPatch(patch);
    target.setWriters(writers);
  }

  private static String reason(HookTarget target, String plugin) {
    List<String> due =
        target.getRuns().stream()
            .filter(run -> run.getPlugin().equals(plugin) && run.getDue() && run.getContributed())
            .map(HookRun::getHook)
            .toList();
    return due.isEmpty()
        ? "a hook's changes are withdrawn"
        : (due.size() == 1 ? "the hook " : "the hooks ") + String.join(", ", due);
  }

  private List<String> evictors(HookTarget target) {
    return target.getRuns().stream()
        .map(HookRun::getPlugin)
        .distinct()
        .filter(
            plugin -> {
              PodEviction eviction = tables.installation(plugin).getEvictions().getCurrent();
              return eviction != null
                  && eviction.getUid().equals(target.getVersion().getUid())
                  && !tables.isPaused(plugin)
                  && target.getFindings().containsKey(ObjectCondition.EVICTABLE.of(plugin));
            })
        .toList();
  }

  /**
   * A plugin's hooks pass over its own objects. The annotation knows them even before the plugin is
   * rendered.
   */
  private static Set<String> owners(JsonNode live) {
    JsonNode annotations = live.at("/metadata/annotations");
    return Ownership.isOurs(live) && annotations.has(WellKnownKeys.PLUGINS)
        ? new HashSet<>(
            List.of(annotations.path(WellKnownKeys.PLUGINS).asString("").split(",", -1)))
        : Set.of();
  }

  /** Whether hooks reach it through a plugin's manifest. */
  private boolean hasOneWriter(ObjectRef ref, JsonNode live) {
    TrackedObject tracked = tables.findObject(Identity.of(ref)).orElse(null);
    return Ownership.isOurs(live)
        && (live.at("/metadata/annotations").has(WellKnownKeys.HOOKED_BY)
            || (tracked != null
                && tracked.getClaims().stream().anyMatch(claim -> !claim.getImplicit())));
  }

  private static ActiveHook hookOf(HookRun run, List<ActiveHook> hooks) {
    return hooks.stream()
        .filter(hook -> hook.plugin().equals(run.getPlugin()) && hook.name().equals(run.getHook()))
        .findFirst()
        .orElseThrow();
  }
}
