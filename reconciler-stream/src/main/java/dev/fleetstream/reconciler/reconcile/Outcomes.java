package dev.fleetstream.reconciler.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.state.Applied;
import dev.fleetstream.avro.state.InFlight;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.core.Backoff;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.render.Identity;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.kube.ObjectRefs;
import java.util.Locale;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes in what became of commands, and decides when to try again. */
final class Outcomes {
  /** This many conflicts in a row are answered at once; then the object backs off. */
  private static final int IMMEDIATE_RETRIES = 3;

  private static final int NOT_FOUND = 404;

  private final Member member;
  private final Inventory inventory;
  private final Observations observations;

  Outcomes(Member member, Inventory inventory, Observations observations) {
    this.member = member;
    this.inventory = inventory;
    this.observations = observations;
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
    member.state.setInFlight(member.state.getInFlight() - 1);
    new AuditTrail(member.step)
        .record(outcome, observations.lastSeen(object), answer, sent.getTime());
    member.note(Finding.Settled, command.getAction() + ": " + outcome.getResult(), object);

    Failure failure = outcome.getFailure();
    boolean current = sent.getDesired().equals(Claims.desired(object));
    if (failure != null) {
      failed(object, command, failure, current);
    } else {
      clusterAnswered();
      observations.answered(object, answer);
      if (command.getSequence() > object.getDoubtedAt()) {
        object.setDoubtedAt(0);
      }
      succeeded(object, outcome, sent, current);
    }
    observations.catchUp(object);
    inventory.review(object);
  }

  private void succeeded(TrackedObject object, Outcome outcome, InFlight sent, boolean current) {
    Action action = outcome.getCommand().getAction();
    Sighting live = requireNonNull(object.getLive());
    if (action == Action.Inspect || outcome.getResult() == Result.Superseded) {
      if (current) {
        foundOtherwise(object, outcome);
      }
      return;
    }
    Inventory.forgive(object);
    if (live.getUid() == null) {
      object.setApplied(null);
    } else if (action == Action.Apply) {
      object.setApplied(new Applied(sent.getDesired(), live.getUid(), live.getFingerprint()));
    }
  }

  /** The command wrote nothing, and brought back the object as it is. */
  private void foundOtherwise(TrackedObject object, Outcome outcome) {
    if (inventory.need(object) instanceof Need.Act act && act.action() == Action.Inspect) {
      Adoptions.refusal(object, observations.lastSeen(object), outcome.getDiff())
          .ifPresentOrElse(
              why -> backOff(object, why, false),
              () -> object.setAdoptable(Claims.desired(object)));
    } else if (outcome.getResult() == Result.Superseded) {
      if (object.getFailures() < IMMEDIATE_RETRIES) {
        object.setFailures(object.getFailures() + 1);
      } else {
        backOff(
            object,
            "cannot write "
                + ObjectRefs.describe(object.getRef())
                + ": another writer changes it each time",
            false);
      }
    }
  }

  private void failed(
      TrackedObject object, CommandHeader command, Failure failure, boolean current) {
    boolean refused = failure.getKind() == FailureKind.Permanent || failure.getStatus() / 100 == 4;
    if (command.getAction() == Action.Apply && !refused) {
      doubt(object);
    }
    if (failure.getKind() == FailureKind.Unreachable) {
      clusterFailed(failure.getMessage());
      return;
    }
    clusterAnswered();
    if (failure.getStatus() == NOT_FOUND) {
      doubtNamespace(object.getRef().getNamespace());
    }
    if (current) {
      String verb = command.getAction().name().toLowerCase(Locale.ROOT);
      backOff(
          object,
          "cannot %s %s: %s"
              .formatted(verb, ObjectRefs.describe(object.getRef()), failure.getMessage()),
          failure.getKind() == FailureKind.Permanent);
    }
  }

  private void backOff(TrackedObject object, String why, boolean permanent) {
    object.setFailures(object.getFailures() + 1);
    long delay = permanent ? Backoff.PERMANENT_MILLIS : Backoff.millisAfter(object.getFailures());
    object.setNotBefore(member.step.now() + delay);
    object.setError("%s. Retrying in %ss.".formatted(why.replaceFirst("\\.$", ""), delay / 1_000));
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

  /** The commands of one window fail together, and count once. */
  private void clusterFailed(String why) {
    MemberState state = member.state;
    if (state.getNotBefore() <= member.step.now()) {
      state.setFailures(state.getFailures() + 1);
      state.setNotBefore(member.step.now() + Backoff.millisAfter(state.getFailures()));
      state.setUnwritable(why);
      member.step.timers().set(state.getNotBefore(), Dispatcher.RESUME, "");
      member.step.note(Finding.BackingOff, why);
      member.touchAll();
    }
  }

  private void clusterAnswered() {
    if (member.state.getUnwritable() != null) {
      member.state.setUnwritable(null);
      member.state.setFailures(0);
      member.state.setNotBefore(0);
      member.touchAll();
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
        "a late delivery of the command wrote",
        null,
        command.getPlugin(),
        command.getObject());
    ApiResource api = member.apis.get(Identity.api(command.getObject()));
    if (outcome.getResult() != Result.Created) {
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
