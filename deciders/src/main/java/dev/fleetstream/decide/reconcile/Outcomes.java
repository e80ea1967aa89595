package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Backoff;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes in what became of commands, and decides when to try again. */
final class Outcomes {

  private static final int NOT_FOUND = 404;

  private final Member member;
  private final Inventory inventory;
  private final Observations observations;
  private final Line line;

  Outcomes(Member member, Inventory inventory, Observations observations) {
    this.member = member;
    this.inventory = inventory;
    this.observations = observations;
    this.line = new Line(member);
  }

  void settle(Outcome outcome) {
    CommandHeader command = outcome.getCommand();
    TrackedObject object = member.objects.get(Identity.of(command.getObject()));
    InFlight sent = object == null ? null : object.getInFlight();
    JsonNode answer = outcome.getObject() == null ? null : Json.parse(outcome.getObject());
    if (object == null || sent == null || sent.getSequence() != command.getSequence()) {
      late(outcome, object, answer);
      return;
    }
    object.setInFlight(null);
    line.settle(outcome);
    new AuditTrail(member.step)
        .record(asAudited(outcome, object), observations.lastSeen(object), answer, sent.getTime());
    member.note(Finding.Settled, command.getAction() + ": " + outcome.getResult(), object);

    Failure failure = outcome.getFailure();
    boolean current = sent.getDesired().equals(Claims.desired(object));
    if (failure != null) {
      if (command.getAction() == Action.Apply && mayHaveWritten(outcome, failure)) {
        doubt(object);
      }
      if (!outcome.getSkipped()) {
        failed(object, command, failure, current);
      }
    } else if (object.getAnswerInDoubt()) {
      // The old cluster's resourceVersion would make all that the new one tells look stale.
      if (command.getAction() == Action.Apply) {
        doubt(object);
      }
    } else if (command.getAction() == Action.RecordRelease) {
      // The answer is one of several Secrets, and none of them is tracked.
      Inventory.forgive(object);
      if (outcome.getResult() == Result.Unchanged) {
        Handovers.done(object);
      }
    } else {
      observations.answered(object, answer);
      if (command.getSequence() > object.getDoubtedAt()) {
        object.setDoubtedAt(0);
      }
      succeeded(object, outcome, sent, current);
    }
    object.setAnswerInDoubt(false);
    observations.catchUp(object);
    inventory.review(object);
  }

  /** A create that outlived its cluster may have been made there too, by an applier that died. */
  private static Outcome asAudited(Outcome outcome, TrackedObject object) {
    return object.getAnswerInDoubt() && outcome.getResult() == Result.Created
        ? Outcome.newBuilder(outcome).setUncertain(true).build()
        : outcome;
  }

  private void succeeded(TrackedObject object, Outcome outcome, InFlight sent, boolean current) {
    Action action = outcome.getCommand().getAction();
    Sighting live = requireNonNull(object.getLive());
    object.setLookedAt(member.step.now());
    if (action == Action.Inspect || outcome.getResult() == Result.Superseded) {
      if (current && HookRoles.isSought(object)) {
        new FoundHooks(member, inventory).take(object, outcome);
      } else if (current) {
        foundOtherwise(object, outcome);
      }
      return;
    }
    Inventory.forgive(object);
    object.setExpectsHooksUntil(0);
    Pacing.wrote(object.getPace(), member.step.now());
    if (action == Action.Release) {
      Handovers.done(object);
    }
    if (live.getUid() == null || action == Action.Release) {
      object.setApplied(null);
    } else if (action == Action.Apply) {
      object.setApplied(
          new Applied(
              sent.getDesired(),
              live.getUid(),
              live.getFingerprint(),
              sent.getYielded(),
              sent.getAdoptFrom(),
              live.getUntrackedFields()));
      object.setAdopting(false);
      object.setWarnings(outcome.getWarnings());
      object.setImmutableFor(null);
      member.baselines.remove(Identity.of(object.getRef()));
      Tolerances.judge(member, object);
    }
  }

  /** The command wrote nothing, and brought back the object as it is. */
  private void foundOtherwise(TrackedObject object, Outcome outcome) {
    if (Draft.wasPremature(member, object)) {
      return;
    }
    if (inventory.need(object) instanceof Need.Act act && act.action() == Action.Inspect) {
      // The look that finds the object of a release has no manifest, so the dry run is still to
      // come.
      boolean onlyFound =
          act.carriesManifest()
              && outcome.getCommand().getAction() == Action.Inspect
              && outcome.getDiff() == null
              && requireNonNull(object.getLive()).getUnforeseen();
      if (!onlyFound) {
        inspected(object, act.motive(), outcome.getDiff());
      }
    } else if (inventory.need(object) instanceof Need.Held
        && outcome.getCommand().getAction() == Action.Inspect) {
      // A second look: the dry run's answer may differ though the object is the same to us.
      inspected(object, Need.Motive.PREVIEW, outcome.getDiff());
    } else if (outcome.getResult() == Result.Superseded) {
      if (object.getFailures() < Line.IMMEDIATE_RETRIES) {
        object.setFailures(object.getFailures() + 1);
      } else {
        backOff(object, Line.contested(object.getRef()), false);
      }
    }
  }

  private void inspected(
      TrackedObject object, Need.Motive motive, @Nullable List<FieldChange> preview) {
    Sighting live = requireNonNull(object.getLive());
    switch (motive) {
      case PREVIEW -> {
        object.setPreviewed(Claims.desired(object));
        object.setPreviewDiffers(preview == null || !preview.isEmpty());
        object.setPreview(
            preview == null ? "the server cannot say how" : Adoptions.spell(preview).orElse(""));
      }
      case COMPARISON -> {
        boolean same = preview != null && Adoptions.spell(preview).isEmpty();
        object.setApplied(
            new Applied(
                Claims.desired(object),
                requireNonNull(live.getUid()),
                same ? live.getFingerprint() : "unknown",
                null,
                Claims.speaker(object).getAdoptFrom(),
                null));
      }
      default ->
          Adoptions.refusal(object, observations.lastSeen(object), preview)
              .ifPresentOrElse(
                  why -> {
                    if (motive == Need.Motive.ADOPTION
                        && preview != null
                        && Claims.speaker(object).getCrdChart() != null) {
                      inspected(object, Need.Motive.PREVIEW, preview);
                    } else {
                      backOff(object, why, false);
                    }
                  },
                  () -> object.setAdoptable(Claims.desired(object)));
    }
  }

  /** A refusal speaks for one request, and not for those before it or for an earlier delivery. */
  private static boolean mayHaveWritten(Outcome outcome, Failure failure) {
    boolean refused = failure.getKind() == FailureKind.Permanent || failure.getStatus() / 100 == 4;
    return !refused || outcome.getUncertain() || outcome.getWrites() > 0;
  }

  private void failed(
      TrackedObject object, CommandHeader command, Failure failure, boolean current) {
    if (failure.getKind() == FailureKind.Unreachable) {
      return;
    }
    if (failure.getStatus() == NOT_FOUND) {
      doubtNamespace(object.getRef().getNamespace());
    }
    if (current && failure.getImmutable() && mayRecreate(object)) {
      return;
    }
    if (current
        && command.getAction() == Action.Apply
        && new Blockers(member, inventory).clearWayFor(object, failure)) {
      // It is tried again as soon as they have gone.
      object.setNotBefore(member.step.now() + Backoff.LONGEST_MILLIS);
      return;
    }
    if (current) {
      List<String> guests = Guests.namesIn(object);
      String hooked =
          guests.isEmpty() || command.getAction() == Action.Delete
              ? ""
              : " (it has the hooks of " + String.join(", ", guests) + ")";
      backOff(
          object,
          Line.refused(command, failure)
              + hooked
              + (failure.getImmutable() ? remedyForImmutable(object) : ""),
          failure.getKind() == FailureKind.Permanent && !Blockers.isTaken(failure));
    }
  }

  /** Notes that only a new object can have the desired content. */
  private boolean mayRecreate(TrackedObject object) {
    object.setImmutableFor(Claims.desired(object));
    return Claims.speaker(object).getRecreate() && inventory.isPrunable(object);
  }

  private String remedyForImmutable(TrackedObject object) {
    if (PrunePolicy.losesData(object.getRef())) {
      return ". Only a new object can have that: undo the change, or give the object another name";
    }
    return inventory.isPrunable(object)
        ? ". Only a new object can have that: undo the change, delete the object, or set spec.onImmutable to Recreate"
        : ". Only a new object can have that, and this one is never deleted (see %s): undo the change, or delete it yourself"
            .formatted(WellKnownKeys.PRUNE);
  }

  private void backOff(TrackedObject object, String why, boolean permanent) {
    object.setFailures(object.getFailures() + 1);
    Line.Retry retry = line.retry(why, permanent, object.getFailures());
    object.setNotBefore(retry.notBefore());
    object.setError(retry.error());
    member.note(Finding.BackingOff, requireNonNull(object.getError()), object);
  }

  /** A namespace that was there before the plugin has no label, so no watch tells of its end. */
  private void doubtNamespace(String name) {
    TrackedObject namespace =
        member.objects.get(Identity.of(new ObjectRef("v1", "Namespace", "", name)));
    if (namespace != null && namespace.getInFlight() == null && Need.isForeign(namespace)) {
      namespace.setLive(null);
      member.live.remove(Identity.of(namespace.getRef()));
      inventory.review(namespace);
    }
  }

  private void doubt(TrackedObject object) {
    object.setDoubtedAt(AuditTrail.ledger(member.step).getCommands());
  }

  /** What a late create leaves behind must not escape pruning. The watch tells of other writes. */
  private void late(Outcome outcome, @Nullable TrackedObject tracked, @Nullable JsonNode answer) {
    CommandHeader command = outcome.getCommand();
    if (!new AuditTrail(member.step).recordIfNews(outcome, answer)) {
      member.step.note(
          Finding.Duplicate,
          "the command has had its outcome",
          null,
          command.getPlugin(),
          command.getObject());
      return;
    }
    member.step.note(
        Finding.Settled,
        "a late outcome of the command: " + outcome.getResult(),
        null,
        command.getPlugin(),
        command.getObject());
    ApiResource api = member.apis.get(Identity.api(command.getObject()));
    if (command.getAction() != Action.Apply
        || outcome.getResult() != Result.Created
        || outcome.getRecovered()) {
      return;
    }
    if (tracked != null) {
      doubt(tracked);
    } else if (api != null && answer != null) {
      TrackedObject stray = inventory.trackStray(command, api.getResource());
      observations.answered(stray, answer);
      inventory.review(stray);
    }
  }
}
