package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.HookRun;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.Sweep;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.health.PodAvailability;
import dev.fleetstream.decide.hooks.Occasion;
import dev.fleetstream.kube.diff.ObjectDiff;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.node.ObjectNode;

/**
 * The objects in hooks' scopes: what is known of each, and how it stands. Whoever changes one calls
 * {@link #review}.
 */
record Targets(Member member, Reactions reactions) {
  /** A timer: review a target. */
  static final String REVIEW = "target";

  /** A timer: the wait for a target's Pods ends. */
  static final String PODS_DUE = "target-pods-due";

  /** Unlike {@link Identity#of} it has the version, as each hook sees objects in its own. */
  static String idOf(ObjectRef ref) {
    String apiVersion = ref.getApiVersion();
    return String.join(
        "/",
        Identity.groupAndKind(apiVersion, ref.getKind()),
        apiVersion.substring(apiVersion.indexOf('/') + 1),
        ref.getNamespace(),
        ref.getName());
  }

  static void forgive(HookTarget target) {
    target.setFailures(0);
    target.setError(null);
    target.setNotBefore(0);
  }

  ObjectNode lastSeen(HookTarget target) {
    return Json.parseObject(member.targetsLive.require(idOf(target.getRef())).getValue());
  }

  /**
   * To the hooks a namesake is a new object. The old one's children pass to it within their grace.
   */
  void startAfresh(HookTarget target, Impulse impulse) {
    reactions.mourn(target, impulse);
    target.setSince(member.step.position().getOffset());
    forgive(target);
  }

  /** Takes in a newer version of the object. */
  void update(HookTarget target, ObjectNode live, Occasion occasion, Impulse impulse) {
    target.setUid(Json.text(live, "/metadata/uid"));
    target.setResourceVersion(Json.text(live, "/metadata/resourceVersion"));
    if (PodAvailability.appliesTo(target.getRef())) {
      target.setAvailability(
          new Availabilities(member.step, member.targetsLive, PODS_DUE)
              .next(idOf(target.getRef()), target.getAvailability(), live));
    }
    member.targetsLive.put(idOf(target.getRef()), new Text(Json.write(live)));
    reactions.react(target, live, occasion, impulse);
    Replacements.notice(member, target, live);
  }

  /** Hooks have changed. */
  void visit(HookTarget target, Sweep sweep) {
    Impulse impulse = new Impulse(sweep.getCause(), sweep.getChangedBy(), null);
    sweep.getPlugins().forEach(target.getRefusals()::remove);
    if (target.getInFlight() != null) {
      target.setUnswept(
          Stream.concat(target.getUnswept().stream(), sweep.getPlugins().stream())
              .distinct()
              .toList());
      review(target);
    } else if (isServed(target.getRef())) {
      reconsider(target, impulse);
      review(target);
    } else {
      remove(target, impulse);
    }
  }

  void reconsider(HookTarget target, Impulse impulse) {
    target.setUnswept(List.of());
    if (target.getAction() != Action.Inspect) {
      reactions.react(target, lastSeen(target), new Occasion.Existing(), impulse);
    }
  }

  void remove(HookTarget target, Impulse impulse) {
    String id = idOf(target.getRef());
    reactions.mourn(target, impulse);
    target.setFlags(new Flags(member).set(id, target.getRef(), target.getFlags(), new TreeMap<>()));
    List.of(member.targets, member.targetsLive, member.targetsPending)
        .forEach(table -> table.remove(id));
  }

  /** For when another cluster has taken this one's place. */
  void forgetWhatWasSeen() {
    for (String id : member.targets.ids()) {
      HookTarget target = member.targets.require(id);
      if (target.getInFlight() != null) {
        new CommandDeadline(member).answered(target.getInFlight().getSequence());
      }
      remove(target, new Impulse(member.step.position(), null, null));
    }
    member.state.getTargetScopes().forEach(scope -> scope.setListed(false));
  }

  /**
   * For when the time has changed its health. A command in flight ends with another look anyway.
   */
  void recheck(String id) {
    HookTarget target = member.targets.get(id);
    if (target != null && target.getInFlight() == null) {
      attempt(
          id,
          List.of(),
          () -> {
            reconsider(target, new Impulse(target.getCause(), target.getChangedBy(), null));
            review(target);
          });
    }
  }

  void reviewIfKnown(String id) {
    HookTarget target = member.targets.get(id);
    if (target != null) {
      attempt(id, List.of(), () -> review(target));
    }
  }

  /**
   * Does some work on a target. If that throws, the plugins that hook it fail for this target
   * alone.
   *
   * @param plugins those whose hooks are about to look at it
   */
  void attempt(String id, List<String> plugins, Runnable work) {
    member.step.attempt("the hook target " + id, work, why -> fail(id, plugins, why));
  }

  private void fail(String id, List<String> plugins, String why) {
    HookTarget target = member.targets.get(id);
    if (target == null) {
      return;
    }
    SortedMap<String, String> findings = new TreeMap<>();
    Stream.concat(
            plugins.stream(),
            target.getFlags().stream().map(flag -> flag.substring(0, flag.indexOf('/'))))
        .filter(plugin -> member.hookSets.get(plugin) != null)
        .forEach(plugin -> findings.put(Flag.Failed.of(plugin), why));
    target.setFindings(findings);
    target.setAction(null);
    target.setWriters(List.of());
    target.setFlags(new Flags(member).set(id, target.getRef(), target.getFlags(), findings));
  }

  /** Brings its flags and its timer into line, or forgets it if nothing concerns it any more. */
  void review(HookTarget target) {
    long now = member.step.now();
    String id = idOf(target.getRef());
    if (target.getAction() == null) {
      target.setPace(Pacing.atRest(target.getPace(), now));
    }
    long wake = Math.max(target.getNotBefore(), Pacing.notBefore(target.getPace()));
    if (wake > now) {
      member.step.timers().set(wake, REVIEW, id);
    }
    SortedMap<String, String> flags = new TreeMap<>(target.getFindings());
    target.getUnswept().forEach(plugin -> flags.put(Flag.Writing.of(plugin), ""));
    for (String plugin : target.getWriters()) {
      if (target.getError() != null) {
        boolean budgeted =
            target.getAction() == Action.Evict && target.getError().contains("disruption budget");
        flags.put((budgeted ? Flag.Blocked : Flag.Failed).of(plugin), target.getError());
      }
      if (!plugin.equals(target.getWriters().get(0))) {
        flags.put(Flag.Writing.of(plugin), "");
      } else if (target.getInFlight() != null) {
        flags.put(Flag.Running.of(plugin), "");
      } else {
        flags.put((wake > now ? Flag.Writing : Flag.Queued).of(plugin), "");
      }
    }
    if (Pacing.isLooping(target.getPace())) {
      target.getRuns().stream()
          .filter(HookRun::getContributed)
          .forEach(
              run ->
                  flags.put(
                      Flag.Looping.of(run.getPlugin()),
                      Pacing.describe(target.getRef(), target.getPace())));
    }
    target.setFlags(new Flags(member).set(id, target.getRef(), target.getFlags(), flags));
    if (flags.isEmpty() && !isWatched(target)) {
      remove(target, new Impulse(member.step.position(), null, null));
    }
  }

  boolean isWatched(HookTarget target) {
    return member.state.getTargetScopes().stream()
        .anyMatch(scope -> TargetScopes.reaches(scope.getWatch(), target.getRef()));
  }

  void send(String id) {
    HookTarget target = member.targets.require(id);
    Action action = requireNonNull(target.getAction());
    Command.Builder command = Command.newBuilder().setResource(target.getResource());
    if (action != Action.Inspect) {
      member.impersonate(command, target.getWriters().get(0), target.getWriters());
      command.setUid(target.getUid()).setResourceVersion(target.getResourceVersion());
    }
    if (action == Action.Patch) {
      command.setBody(target.getPatch()).setFingerprint(ObjectDiff.contentHash(lastSeen(target)));
    }
    CommandHeader header =
        new Line(member)
            .send(
                action,
                target.getRef(),
                target.getWriters().get(0),
                target.getReason(),
                new Impulse(target.getCause(), target.getChangedBy(), null),
                command);
    target.setInFlight(
        new InFlight(header.getSequence(), "", member.step.now(), null, List.of(), header));
    review(target);
  }

  /** A kind that has merely lost one version still has its objects. */
  private boolean isServed(ObjectRef ref) {
    String kind = Identity.groupAndKind(ref.getApiVersion(), ref.getKind());
    return member.apis.get(Identity.api(ref)) != null
        || member.apis.ids().stream()
            .map(member.apis::require)
            .anyMatch(
                api -> Identity.groupAndKind(api.getApiVersion(), api.getKind()).equals(kind));
  }
}
