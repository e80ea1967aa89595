package dev.fleetstream.decide.reconcile;

import static dev.fleetstream.decide.predicates.ChangePredicate.anyOf;
import static dev.fleetstream.decide.predicates.Predicates.contentChanged;
import static dev.fleetstream.decide.predicates.Predicates.healthChanged;
import static dev.fleetstream.decide.predicates.Predicates.lifecycleChanged;
import static dev.fleetstream.decide.predicates.Predicates.ownedFieldsChanged;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.WatchFailure;
import dev.fleetstream.avro.state.Observation;
import dev.fleetstream.avro.state.Sighting;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.decide.predicates.ChangePredicate;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.handover.ReleasedObjects;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Takes in what watchers and outcomes tell of objects, and keeps whichever is newest. */
final class Observations {
  private static final ChangePredicate HEALTH = healthChanged();
  private static final List<ChangePredicate> ASPECTS =
      List.of(lifecycleChanged(), ownedFieldsChanged(), HEALTH);
  private static final ChangePredicate RELEVANT = anyOf(ASPECTS.toArray(ChangePredicate[]::new));

  private static final List<ChangePredicate> ASPECTS_OF_STATUS =
      List.of(lifecycleChanged(), HEALTH);
  private static final long HOOKS_PATIENCE_MILLIS = 30_000;

  /** A list that lacks an older write than this is of a cluster whose etcd has been restored. */
  private static final long LIST_LAG_MILLIS = 60_000;

  /** A version of an object. */
  private record Seen(JsonNode tree, String text, String fingerprint) {}

  private final Member member;
  private final Inventory inventory;
  private final Checkups checkups;

  Observations(Member member, Inventory inventory, Checkups checkups) {
    this.checkups = checkups;
    this.member = member;
    this.inventory = inventory;
  }

  void changed(ObjectChange change) {
    TrackedObject object = member.objects.get(Identity.of(change.getObject()));
    if (object == null || !object.getRef().equals(change.getObject())) {
      new UnwantedObjects(member).changed(change, object != null);
      member.step.note(
          Finding.Ignored,
          "no plugin has this object in its inventory",
          null,
          null,
          change.getObject());
    } else if (observe(object, new Observation(change, member.step.position()))) {
      inventory.review(object);
    }
  }

  /** What a complete list lacks is gone, unless it is known to be newer than the list. */
  void listed(Listed list) {
    if (member.state.getWatchFailures().remove(Identity.api(list.getApiVersion(), list.getKind()))
        != null) {
      member.touchAll();
    }
    member.step.note(
        Finding.Observed,
        "a complete list of " + Identity.api(list.getApiVersion(), list.getKind()));
    new UnwantedObjects(member).listed(list);
    Table<TrackedObject> ofKind =
        member.objects.under(Identity.groupAndKind(list.getApiVersion(), list.getKind()));
    for (String name : ofKind.ids()) {
      TrackedObject object = ofKind.require(name);
      if (object.getRef().getApiVersion().equals(list.getApiVersion())
          && isMissingFrom(list, object)) {
        ObjectChange absence =
            new ObjectChange(
                object.getRef(), "", list.getResourceVersion(), null, list.getListId(), null);
        if (observe(object, new Observation(absence, member.step.position()))) {
          inventory.review(object);
        }
      } else if (Tolerances.excuseProviders(member, object)) {
        inventory.review(object);
      }
    }
  }

  void failed(WatchFailure failure) {
    String api = Identity.api(failure.getApiVersion(), failure.getKind());
    member.step.note(Finding.Unobserved, "cannot watch " + api + ": " + failure.getMessage());
    if (member.state.getScopes().containsKey(api)) {
      member.state.getWatchFailures().put(api, failure.getMessage());
      member.touchAll();
    }
  }

  /** Takes the object of an outcome as the latest knowledge. Null says that it does not exist. */
  void answered(TrackedObject object, @Nullable JsonNode json) {
    Sighting known = object.getLive();
    String knownVersion = known == null ? "" : known.getResourceVersion();
    String version = json == null ? knownVersion : Json.text(json, "/metadata/resourceVersion");
    boolean ahead =
        json == null || known == null || known.getAhead() || !version.equals(knownVersion);
    store(
        object,
        json == null ? null : new Seen(json, Json.write(json), Ownership.fingerprint(json)),
        version,
        ahead,
        null);
    Sighting live = requireNonNull(object.getLive());
    live.setUnforeseen(
        json != null && (known == null || !Objects.equals(known.getUid(), live.getUid())));
  }

  /** Judges what was seen while the object's command was in flight. */
  void catchUp(TrackedObject object) {
    String id = Identity.of(object.getRef());
    Observation pending = member.pending.get(id);
    member.pending.remove(id);
    if (pending != null && pending.getChange().getObject().equals(object.getRef())) {
      inventory.attempt(id, () -> observe(object, pending));
    }
  }

  @Nullable JsonNode lastSeen(TrackedObject object) {
    Text json = member.live.get(Identity.of(object.getRef()));
    return json == null ? null : Json.parse(json.getValue());
  }

  private boolean isMissingFrom(Listed list, TrackedObject object) {
    Observation pending = member.pending.get(Identity.of(object.getRef()));
    if (pending != null && list.getListId().equals(pending.getChange().getListId())) {
      return false;
    }
    Sighting live = object.getLive();
    if (live != null && live.getUid() != null && live.getLabelled()) {
      return !live.getListId().equals(list.getListId());
    }
    // A create or an adoption in flight may have landed, and been deleted, before the list.
    return object.getInFlight() != null;
  }

  /** Returns whether the object's needs may have changed. */
  private boolean observe(TrackedObject object, Observation observation) {
    ObjectChange change = observation.getChange();
    if (object.getInFlight() != null) {
      member.pending.put(Identity.of(object.getRef()), observation);
      member.note(Finding.Deferred, "kept until the outcome of the command in flight", object);
      return false;
    }
    if (isKnownAlready(object, change)) {
      return false;
    }
    JsonNode before = lastSeen(object);
    JsonNode after = change.getJson() == null ? null : Json.parse(change.getJson());
    Need needed = inventory.need(object);
    if (after == null && change.getListId() != null && before != null) {
      if (Health.deletesItself(before)) {
        // No event tells how a Job ended while nobody watched, and running it twice is the greater
        // harm.
        object.setRanToEnd(requireNonNull(object.getLive()).getHash());
      } else {
        // It may only have lost its label, and must then not escape pruning.
        object.setDoubtedAt(AuditTrail.ledger(member.step).getCommands());
      }
    }
    // Most events are of this kind, and they are spared the fingerprints.
    boolean statusOnly =
        before != null && after != null && Ownership.differOnlyInStatus(before, after);
    Seen seen =
        after == null
            ? null
            : new Seen(
                after,
                requireNonNull(change.getJson()),
                statusOnly
                    ? requireNonNull(object.getLive()).getFingerprint()
                    : Ownership.fingerprint(after));
    String ailed = object.getLive() == null ? null : object.getLive().getUnhealthy();
    boolean wasRollingOut = object.getLive() != null && object.getLive().getRollingOut();
    store(object, seen, change.getResourceVersion(), false, change.getListId());
    Change both = new Change(before, after);
    Need need = inventory.need(object);
    Optional<ChangePredicate> passed =
        (statusOnly ? ASPECTS_OF_STATUS : ASPECTS)
            .stream().filter(aspect -> aspect.passes(both)).findFirst();
    // A rule of spec.health may see what the conventions do not.
    Sighting stored = requireNonNull(object.getLive());
    if (passed.isEmpty()
        && (!Objects.equals(ailed, stored.getUnhealthy())
            || wasRollingOut != stored.getRollingOut())) {
      passed = Optional.of(HEALTH);
    }
    if (passed.isEmpty() && need.equals(needed)) {
      String what =
          !statusOnly && contentChanged().passes(both)
              ? "only fields that others own changed"
              : "only its status changed";
      member.note(
          Finding.Filtered, what + ", so the predicate " + RELEVANT.name() + " stopped it", object);
      return false;
    }
    passed.ifPresent(
        predicate ->
            member.note(
                Finding.Passed, "the predicate " + predicate.name() + " let it through", object));
    if (need instanceof Need.Act act && !(needed instanceof Need.Act)) {
      Impulse impulse = blame(object, observation, both);
      object.setPace(Pacing.after(impulse, object.getPace(), member.step.now()));
      member.note(Finding.Drifted, act.reason(), object);
    } else if (need instanceof Need.Held held
        && held.drift()
        && (ownedFieldsChanged().passes(both) || !need.equals(needed))) {
      new AuditTrail(member.step)
          .recordDrift(
              Claims.speaker(object).getPlugin(),
              object.getRef(),
              held.why(),
              blame(object, observation, both),
              both);
      member.note(Finding.Drifted, held.why(), object);
    } else {
      member.note(Finding.Observed, after == null ? "it has gone" : "it has changed", object);
    }
    if (lifecycleChanged().passes(both)) {
      // What was refused for the old object, such as an immutable field, may suit the new.
      object.setNotBefore(0);
    }
    return true;
  }

  private static Impulse blame(TrackedObject object, Observation observation, Change change) {
    Impulse impulse = Impulse.of(observation.getPosition(), change);
    object.setCause(impulse.position());
    object.setChangedBy(impulse.changedBy());
    return impulse;
  }

  /** A watch is in order, so only the answer to a command can be ahead of it. */
  private boolean isKnownAlready(TrackedObject object, ObjectChange change) {
    Sighting live = object.getLive();
    if (live == null) {
      return false;
    }
    boolean sameObject = change.getUid().equals(live.getUid());
    if (change.getJson() == null && sameObject) {
      return false;
    }
    if (change.getJson() == null && change.getListId() != null && !live.getLabelled()) {
      member.note(
          Finding.Ignored, "a list by label says nothing of an object without the label", object);
      return true;
    }
    boolean sameVersion = change.getResourceVersion().equals(live.getResourceVersion());
    boolean behind =
        live.getAhead()
            && !ResourceVersions.isNewer(change.getResourceVersion(), live.getResourceVersion())
            && (change.getListId() == null
                || member.step.now() < object.getLookedAt() + LIST_LAG_MILLIS);
    if (!behind && !(sameObject && sameVersion)) {
      return false;
    }
    if (sameObject && sameVersion) {
      live.setListId(requireNonNullElse(change.getListId(), live.getListId()));
    }
    member.note(
        Finding.Filtered,
        live.getAhead()
            ? "the predicate OwnWrite stopped it: a command's answer has told this already"
            : Phrases.KNOWN_VERSION,
        object);
    live.setAhead(live.getAhead() && !(sameObject && sameVersion));
    return true;
  }

  private void store(
      TrackedObject object,
      @Nullable Seen seen,
      String version,
      boolean ahead,
      @Nullable String listId) {
    JsonNode json = seen == null ? null : seen.tree();
    Sighting known = object.getLive();
    Sighting.Builder sighting =
        Sighting.newBuilder()
            .setResourceVersion(version)
            .setAhead(ahead)
            .setListId(requireNonNullElse(listId, known == null ? "" : known.getListId()));
    String id = Identity.of(object.getRef());
    object.setAdoptable(null);
    if (json == null || known == null || !Json.text(json, "/metadata/uid").equals(known.getUid())) {
      object.setAdopting(false);
      object.setImmutableFor(null);
    }
    String fingerprint = seen == null ? "" : seen.fingerprint();
    if (known == null
        || known.getUid() == null
        || json == null
        || !known.getFingerprint().equals(fingerprint)) {
      object.setPreviewed(null);
      Tolerances.keepBaseline(member, object);
    }
    if (seen == null || json == null) {
      member.live.remove(id);
      object.setLive(sighting.build());
      return;
    }
    sighting.setRollingOut(isRollingOut(object, json, fingerprint));
    sighting.setAvailability(checkups.availability(object, json));
    checkups.awaitStatus(object, json);
    member.live.put(id, new Text(seen.text()));
    if (json.at("/metadata/deletionTimestamp").isString()) {
      sighting.setTerminating(
          json.at("/metadata/finalizers")
              .valueStream()
              .map(JsonNode::asString)
              .collect(joining(", ")));
    }
    boolean hook = json.at("/metadata/annotations").has(HelmHook.EVENTS);
    if (Health.hasRunToEnd(json) && !(hook && Health.hasFailed(json))) {
      object.setRanToEnd(json.at("/metadata/annotations").path(WellKnownKeys.HASH).asString(""));
    }
    object.setLive(
        sighting
            .setUid(Json.text(json, "/metadata/uid"))
            .setFingerprint(fingerprint)
            .setHash(json.at("/metadata/annotations").path(WellKnownKeys.HASH).asString(""))
            .setLabelled(
                json.at("/metadata/labels").path(WellKnownKeys.MANAGED).asString("").equals("true"))
            .setFailed(Health.hasFailed(json))
            .setOrphaned(fingerprint.isEmpty() && ReleasedObjects.isOrphaned(json))
            .setDefinitionOwner(ChartCrds.ownerOf(object.getRef(), json))
            .setHook(hook)
            .build());
    requireNonNull(object.getLive()).setUnhealthy(checkups.problem(object, json).orElse(null));
    Tolerances.judge(member, object);
    // After the loss of Kafka's data, plugins come back one by one. A write in between would take a
    // hook out.
    if (known == null && Guests.lacksGuestsOf(json, object)) {
      object.setExpectsHooksUntil(member.step.now() + HOOKS_PATIENCE_MILLIS);
    }
  }

  /** Call it before the object's new version takes the place of the last seen. */
  private boolean isRollingOut(TrackedObject object, JsonNode next, String fingerprint) {
    Sighting known = object.getLive();
    return known != null
        && known.getUid() != null
        && Health.rollsOut(object.getRef())
        && !Health.hasRolledOut(next)
        && (known.getRollingOut()
            || (!known.getFingerprint().equals(fingerprint)
                && !requireNonNull(lastSeen(object))
                    .at("/spec/template")
                    .equals(next.at("/spec/template"))));
  }
}
