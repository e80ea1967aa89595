package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.Replacement;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.edits.UndoAnnotation;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.decide.hooks.ActiveHook;
import dev.fleetstream.decide.hooks.Canvas;
import dev.fleetstream.decide.hooks.Composition;
import dev.fleetstream.decide.hooks.Occasion;
import dev.fleetstream.decide.hooks.Pods;
import dev.fleetstream.kube.diff.JsonPatches;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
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

/** Runs the hooks over one live object, and records the command and the children that follow. */
record Reactions(Member member, HookBook book, Offspring offspring) {
  static void flagRun(
      Map<String, String> flags, HookRun run, ObjectRef object, @Nullable String unhealthy) {
    String name = ObjectRefs.describe(object);
    flags.put(Flag.Hooked.of(run.getPlugin()), "");
    if (run.getError() != null) {
      flags.put(
          Flag.Failed.of(run.getPlugin()),
          "hook %s on %s: %s".formatted(run.getHook(), name, run.getError()));
    } else if (run.getContributed()
        && unhealthy != null
        && object.getApiVersion().equals("apps/v1")) {
      flags.put(Flag.Unhealthy.of(run.getPlugin()), name + ": " + unhealthy);
    }
  }

  void react(HookTarget target, ObjectNode live, Occasion occasion, Impulse impulse) {
    ObjectRef ref = target.getRef();
    boolean ending = live.at("/metadata/deletionTimestamp").isString();
    Set<String> owners = owners(live);
    boolean foreign = !ending && !hasOneWriter(ref, live);
    // Nothing can be created in a namespace that is being deleted.
    List<ActiveHook> all = ending && ref.getKind().equals("Namespace") ? List.of() : book.on(ref);
    List<ActiveHook> hooks =
        all.stream()
            .filter(
                hook ->
                    hook.watches(ref)
                        && !owners.contains(hook.plugin())
                        && (foreign || hook.makesChildren()))
            .toList();
    List<ActiveHook> elsewhere = all.stream().filter(hook -> !hook.watches(ref)).toList();

    Canvas canvas;
    String damage = null;
    try {
      canvas = Canvas.ofLive(live, foreign);
    } catch (FleetstreamException e) {
      canvas = new Canvas(live, live, foreign, List.of());
      damage = e.getMessage();
    }
    HookBook.Verdict verdict =
        book.judge(
            canvas, hooks, elsewhere, target.getRuns(), occasion, plugins -> turn(target, plugins));
    target.getRefusals().keySet().retainAll(verdict.trial().changed());
    target.setSingly(target.getSingly() && !verdict.trial().changed().isEmpty());
    List<HookRun> runs = verdict.trial().runs();
    if (occasion instanceof Occasion.Changed) {
      runs.stream()
          .filter(HookRun::getDue)
          .forEach(
              run ->
                  member.step.note(
                      Finding.Passed,
                      "hook " + run.getHook() + ": its target, verbs and changes let it through",
                      null,
                      run.getPlugin(),
                      ref));
    }
    followWithChildren(target, live, hooks, runs, impulse);
    for (HookRun run : runs) {
      boolean writes = verdict.trial().changed().contains(run.getPlugin());
      run.setDue(run.getDue() && writes);
      run.setError(writes && damage != null ? damage : run.getError());
    }
    target.setRuns(runs);
    verdict
        .trial()
        .skips()
        .forEach(
            skip ->
                member.step.note(
                    Finding.Filtered,
                    "hook " + skip.hook() + ": " + skip.why(),
                    null,
                    skip.plugin(),
                    ref));
    record(target, live, hooks, verdict, occasion, impulse);
    plan(target, live, ending || damage != null ? null : verdict.allowed(), impulse);
  }

  /** One plugin's faulty change must not hold up the others'. Those that were refused go last. */
  private static List<String> turn(HookTarget target, List<String> plugins) {
    return target.getSingly()
        ? plugins.stream()
            .sorted(Comparator.comparing(target.getRefusals()::containsKey))
            .limit(1)
            .toList()
        : plugins;
  }

  /** The object has gone, and its children follow. */
  void mourn(HookTarget target, Impulse impulse) {
    target.getRuns().forEach(run -> offspring.disown(run, target.getRef(), impulse));
    target.setRuns(List.of());
  }

  private void followWithChildren(
      HookTarget target,
      ObjectNode live,
      List<ActiveHook> hooks,
      List<HookRun> runs,
      Impulse impulse) {
    for (HookRun old : target.getRuns()) {
      if (runs.stream()
          .noneMatch(
              run ->
                  run.getPlugin().equals(old.getPlugin()) && run.getHook().equals(old.getHook()))) {
        offspring.disown(old, target.getRef(), impulse);
      }
    }
    for (HookRun run : runs) {
      ActiveHook hook = hookOf(run, hooks);
      if (!hook.makesChildren()) {
        offspring.disown(run, target.getRef(), impulse);
      } else if (run.getDue() && run.getError() == null) {
        try {
          offspring.make(hook, run, target.getRef(), live, impulse);
        } catch (FleetstreamException e) {
          run.setError(e.getMessage());
        }
      }
    }
  }

  private void record(
      HookTarget target,
      ObjectNode live,
      List<ActiveHook> hooks,
      HookBook.Verdict verdict,
      Occasion occasion,
      Impulse impulse) {
    String name = ObjectRefs.describe(target.getRef());
    Map<String, String> findings = new TreeMap<>();
    for (HookRun run : target.getRuns()) {
      flagRun(
          findings,
          run,
          target.getRef(),
          PodAvailability.problem(target.getAvailability(), live, member.step.now()).orElse(null));
      if (run.getLacking() && !Pods.isOver(live)) {
        ActiveHook hook = hookOf(run, hooks);
        boolean evictable =
            hook.replacesPods() && Pods.controller(live).isPresent() && PrunePolicy.allows(live);
        String advice =
            hook.bound().birthmark() == null
                ? ", and a new one gets it only with admission: true"
                : "";
        findings.put(
            (evictable ? Flag.Evictable : Flag.Lacking).of(run.getPlugin()),
            "%s needs replacement: it lacks the patch of the hook %s%s"
                .formatted(name, run.getHook(), advice));
      }
    }
    verdict
        .withheld()
        .forEach(plugin -> findings.put(Flag.Withheld.of(plugin), "would change " + name));
    for (String plugin : verdict.trial().changed()) {
      if (!verdict.allowed().changed().contains(plugin) && !verdict.withheld().contains(plugin)) {
        String refusal = target.getRefusals().get(plugin);
        findings.put(
            (refusal == null ? Flag.Writing : Flag.Failed).of(plugin),
            requireNonNullElse(refusal, ""));
      }
    }
    for (String plugin : verdict.trial().disturbed()) {
      if (member.installations.require(plugin).getDriftMode().equals(Drift.Mode.Report.name())) {
        String why = "what the hooks changed in " + name + " was edited on the cluster";
        findings.put(Flag.Drifted.of(plugin), why);
        if (!target.getFindings().containsKey(Flag.Drifted.of(plugin))
            && occasion instanceof Occasion.Changed changed) {
          new AuditTrail(member.step)
              .recordDrift(plugin, target.getRef(), why, impulse, changed.change());
        }
      }
    }
    target.setFindings(findings);
  }

  private void plan(
      HookTarget target, ObjectNode live, @Nullable Composition result, Impulse impulse) {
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
            || (impulse.rival() == null && !Objects.equals(patch, target.getPatch())))) {
      target.setCause(impulse.position());
      target.setChangedBy(impulse.changedBy());
      target.setPace(Pacing.after(impulse, target.getPace(), member.step.now()));
    }
    if (action != target.getAction()
        || (target.getError() != null && !Objects.equals(patch, target.getPatch()))) {
      Targets.forgive(target);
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
              Replacement replacement = member.installations.require(plugin).getReplacement();
              return replacement != null
                  && replacement.getUid().equals(target.getUid())
                  && member.paused(plugin) == null
                  && target.getFindings().containsKey(Flag.Evictable.of(plugin));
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
    TrackedObject tracked = member.objects.get(Identity.of(ref));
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
