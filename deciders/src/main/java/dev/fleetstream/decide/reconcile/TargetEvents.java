package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.avro.state.HookTarget;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.Observation;
import dev.fleetstream.avro.state.Sweep;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.edits.UndoAnnotation;
import dev.fleetstream.decide.hooks.Occasion;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import tools.jackson.databind.node.ObjectNode;

/** Takes in what watchers and outcomes tell of hooks' targets. */
record TargetEvents(Member member, Targets targets) {
  private static final int FORBIDDEN = 403;

  void changed(ObjectChange change) {
    TargetScope scope = new TargetScopes(member).find(change.getScope()).orElse(null);
    ApiResource api = member.apis.get(Identity.api(change.getObject()));
    if (scope == null || api == null) {
      member.step.note(
          Finding.Stale, "no hook watches this scope any more", null, null, change.getObject());
      return;
    }
    String id = Targets.idOf(change.getObject());
    HookTarget target = member.targets.get(id);
    if (target != null) {
      observe(target, new Observation(change, member.step.position()));
    } else if (change.getJson() != null) {
      target =
          HookTarget.newBuilder()
              .setRef(change.getObject())
              .setResource(api.getResource())
              .setUid("")
              .setResourceVersion("")
              .setListId(requireNonNullElse(change.getListId(), ""))
              .setSince(member.step.position().getOffset())
              .setCause(member.step.position())
              .build();
      member.targets.put(id, target);
      ObjectNode live = Json.parseObject(change.getJson());
      Change birth = new Change(null, live);
      member.step.note(Finding.Observed, "it is in a hook's scope", null, null, change.getObject());
      if (scope.getListed()) {
        targets.update(
            target, live, new Occasion.Changed(birth), Impulse.of(member.step.position(), birth));
      } else {
        targets.update(
            target,
            live,
            new Occasion.Existing(),
            Impulse.of(member.installations.require(scope.getPlugins().get(0))));
      }
      targets.review(target);
    }
  }

  void listed(Listed list) {
    TargetScope scope = new TargetScopes(member).find(list.getScope()).orElse(null);
    member.step.note(
        scope == null ? Finding.Stale : Finding.Observed,
        "a complete list of hooks' targets of "
            + Identity.api(list.getApiVersion(), list.getKind()));
    if (scope == null) {
      return;
    }
    scope.setListed(true);
    scope.setFailure(null);
    member.touched.addAll(scope.getPlugins());
    Table<HookTarget> ofKind =
        member.targets.under(Identity.groupAndKind(list.getApiVersion(), list.getKind()));
    for (String name : ofKind.ids()) {
      HookTarget target = ofKind.require(name);
      if (TargetScopes.reaches(scope.getWatch(), target.getRef())
          && !target.getListId().equals(list.getListId())) {
        observe(
            target,
            new Observation(
                new ObjectChange(
                    target.getRef(),
                    "",
                    list.getResourceVersion(),
                    null,
                    list.getListId(),
                    list.getScope()),
                member.step.position()));
      }
    }
  }

  void failed(WatchFailure failure) {
    member.step.note(
        Finding.Unobserved,
        "cannot watch "
            + Identity.api(failure.getApiVersion(), failure.getKind())
            + ": "
            + failure.getMessage());
    new TargetScopes(member)
        .find(failure.getScope())
        .ifPresent(
            scope -> {
              scope.setFailure(failure.getMessage());
              member.touched.addAll(scope.getPlugins());
            });
  }

  /** Returns false if the outcome is not that of a target's command in flight. */
  boolean settle(Outcome outcome) {
    CommandHeader command = outcome.getCommand();
    String id = Targets.idOf(command.getObject());
    HookTarget target = member.targets.get(id);
    InFlight sent = target == null ? null : target.getInFlight();
    if (target == null || sent == null || sent.getSequence() != command.getSequence()) {
      return false;
    }
    target.setInFlight(null);
    new Line(member).settle(outcome);
    ObjectNode before = targets.lastSeen(target);
    ObjectNode answer = outcome.getObject() == null ? null : Json.parseObject(outcome.getObject());
    new AuditTrail(member.step).record(outcome, before, answer, sent.getTime());
    member.step.note(
        Finding.Settled,
        command.getAction() + ": " + outcome.getResult(),
        null,
        command.getPlugin(),
        command.getObject());

    Observation pending = member.targetsPending.get(id);
    member.targetsPending.remove(id);
    Failure failure = outcome.getFailure();
    if (failure == null && answer == null) {
      targets.remove(target, new Impulse(member.step.position(), null, null));
      // A namesake may have come since.
      if (pending != null && !pending.getChange().getUid().equals(target.getUid())) {
        changed(pending.getChange());
      }
      return true;
    }
    if (answer != null) {
      answered(target, outcome, new Change(before, answer), answer);
    } else if (failure != null
        && failure.getKind() != FailureKind.Unreachable
        && !outcome.getSkipped()) {
      refused(target, Line.refused(command, failure), failure);
    }
    if (!target.getUnswept().isEmpty()) {
      targets.reconsider(
          target, Impulse.of(member.installations.require(target.getUnswept().get(0))));
    }
    if (pending == null) {
      targets.review(target);
    } else {
      observe(target, pending);
    }
    return true;
  }

  private void answered(HookTarget target, Outcome outcome, Change change, ObjectNode answer) {
    boolean wrote =
        outcome.getCommand().getAction() != Action.Inspect
            && outcome.getResult() != Result.Superseded;
    if (wrote) {

      target.getRuns().stream()
          .filter(run -> target.getWriters().contains(run.getPlugin()))
          .forEach(run -> run.setDue(false));
      Pacing.wrote(target.getPace(), member.step.now());
      Targets.forgive(target);
      target.setAction(null);
    }
    // The applier moves its fence past a change of status, which the answer then brings along.
    boolean ours =
        wrote
            && !outcome.getRecovered()
            && requireNonNull(change.before()).path("status").equals(answer.path("status"));
    target.setAhead(
        target.getAhead()
            || !Json.text(answer, "/metadata/resourceVersion").equals(target.getResourceVersion()));
    if (!Json.text(answer, "/metadata/uid").equals(target.getUid())) {
      targets.startAfresh(target, Impulse.of(member.step.position(), change));
    }
    Occasion occasion = ours ? new Occasion.OwnWrite(change) : new Occasion.Changed(change);
    targets.update(target, answer, occasion, Impulse.of(member.step.position(), change));
    if (outcome.getResult() == Result.Superseded && target.getAction() != null) {
      if (target.getFailures() < Line.IMMEDIATE_RETRIES) {
        target.setFailures(target.getFailures() + 1);
      } else {
        backOff(target, Line.contested(target.getRef()), false);
      }
    }
  }

  private void observe(HookTarget target, Observation observation) {
    ObjectChange change = observation.getChange();
    if (change.getJson() != null && change.getListId() != null) {
      target.setListId(change.getListId());
    }
    if (target.getInFlight() != null) {
      member.targetsPending.put(Targets.idOf(target.getRef()), observation);
      member.step.note(
          Finding.Deferred,
          "kept until the outcome of the command in flight",
          null,
          null,
          target.getRef());
      return;
    }
    if (isKnownAlready(target, change)) {
      member.step.note(Finding.Filtered, Phrases.KNOWN_VERSION, null, null, target.getRef());
      targets.review(target);
      return;
    }
    target.setAhead(false);
    ObjectNode before = targets.lastSeen(target);
    ObjectNode after = change.getJson() == null ? null : Json.parseObject(change.getJson());
    Impulse impulse = Impulse.of(observation.getPosition(), new Change(before, after));
    member.step.note(
        Finding.Observed,
        after == null ? "it has gone" : "it has changed",
        null,
        null,
        target.getRef());
    if (after == null) {
      vanished(target, before, change, impulse);
      return;
    }
    // It was there before the hooks that are being swept, whatever has happened to it since.
    Sweep sweep =
        member
            .state
            .getSweeps()
            .get(Identity.groupAndKind(target.getRef().getApiVersion(), target.getRef().getKind()));
    if (sweep != null) {
      targets.reconsider(target, new Impulse(sweep.getCause(), sweep.getChangedBy(), null));
    }
    if (!change.getUid().equals(target.getUid())) {
      targets.startAfresh(target, impulse);
    }
    targets.update(target, after, new Occasion.Changed(new Change(before, after)), impulse);
    targets.review(target);
  }

  /** What a list by label lacks may only have lost the label, and still bear a patch. */
  private void vanished(
      HookTarget target, ObjectNode lastSeen, ObjectChange change, Impulse impulse) {
    List<String> concerned =
        target.getFlags().stream()
            .map(flag -> flag.substring(0, flag.indexOf('/')))
            .distinct()
            .toList();
    if (change.getListId() == null || !UndoAnnotation.isOn(lastSeen) || concerned.isEmpty()) {
      targets.remove(target, impulse);
      return;
    }
    target.setAction(Action.Inspect);
    target.setWriters(concerned);
    target.setReason("see whether it has gone");
    Targets.forgive(target);
    targets.review(target);
  }

  /** A watch is in order, so only the answer to a command can be ahead of it. */
  private static boolean isKnownAlready(HookTarget target, ObjectChange change) {
    boolean sameObject = change.getUid().equals(target.getUid());
    if (change.getJson() == null && sameObject) {
      return false;
    }
    if (sameObject && change.getResourceVersion().equals(target.getResourceVersion())) {
      target.setAhead(false);
      return true;
    }
    return target.getAhead()
        && ResourceVersions.isNewer(target.getResourceVersion(), change.getResourceVersion());
  }

  private void refused(HookTarget target, String why, Failure failure) {
    boolean permanent = failure.getKind() == FailureKind.Permanent;
    // With no watch, only another attempt can find that the obstacle has gone.
    backOff(target, why, permanent && targets.isWatched(target));
    // One plugin's account may lack a right that the others have.
    boolean separable = permanent || failure.getStatus() == FORBIDDEN;
    if (separable
        && target.getAction() == Action.Patch
        && (target.getSingly() || target.getWriters().size() > 1)) {
      if (target.getSingly()) {
        target.getRefusals().put(target.getWriters().get(0), why);
      }
      target.setSingly(true);
      targets.reconsider(target, new Impulse(target.getCause(), target.getChangedBy(), null));
    }
  }

  private void backOff(HookTarget target, String why, boolean permanent) {
    target.setFailures(target.getFailures() + 1);
    Line.Retry retry = new Line(member).retry(why, permanent, target.getFailures());
    target.setNotBefore(retry.notBefore());
    target.setError(retry.error());
    member.step.note(Finding.BackingOff, retry.error(), null, null, target.getRef());
  }
}
