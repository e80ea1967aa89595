package dev.fleetstream.decide.reconcile.state.inventory;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.LiveState;
import dev.fleetstream.avro.state.SeenVersion;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.drift.ProviderEdits;
import dev.fleetstream.decide.health.Health;
import dev.fleetstream.decide.predicates.Change;
import dev.fleetstream.decide.predicates.ObjectUpdate;
import dev.fleetstream.decide.reconcile.state.claims.ChartCrds;
import dev.fleetstream.decide.reconcile.state.claims.TrackedObjects;
import dev.fleetstream.decide.reconcile.state.lifecycle.ObjectWrites;
import dev.fleetstream.decide.reconcile.state.lifecycle.SeenVersions;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.reconcile.state.tables.ObjectRole;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.handover.ReleasedObjects;
import dev.fleetstream.kube.helm.HelmHook;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Objects;
import java.util.function.LongSupplier;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** Stores the latest version of each owned object, with what deciding needs of it. */
public record LiveStates(
    ClusterTables tables, HealthChecks health, DriftChecks drift, ObjectWrites writes) {
  /** How long an object waits for the plugins whose hooks have changed it. */
  private static final long AWAIT_PLUGINS_MILLIS = 30_000;

  /**
   * The result of storing a watch event.
   *
   * @param previous the object's record as it was, for comparing next actions
   * @param statusOnly nothing but the status changed
   */
  public record Stored(ObjectUpdate update, TrackedObject previous, boolean statusOnly) {}

  /** Leaves it to the caller, and so to the predicates, whether the object is marked dirty. */
  public Stored storeEvent(TrackedObject object, ObjectChange change, LongSupplier lastCommand) {
    TrackedObject previous = shallowCopy(object);
    LiveState known = object.getLive();
    JsonNode before = tables.lastSeen(object);
    JsonNode after = change.getJson() == null ? null : tables.step.parse(change.getJson());
    if (after == null && change.getListId() != null && before != null) {
      if (Health.deletesItself(before)) {
        // No event tells how a Job ended while nobody watched, and running it twice is the greater
        // harm.
        object.setRanToEnd(requireNonNull(known).getHash());
      } else {
        // It may only have lost its label, and must then not escape pruning.
        object.setUnknownWriteAt(lastCommand.getAsLong());
      }
    }
    // Most events are of this kind, and their fingerprint is known.
    boolean statusOnly =
        before != null && after != null && Ownership.differOnlyInStatus(before, after);
    String fingerprint = statusOnly ? requireNonNull(known).getFingerprint() : fingerprint(after);
    LiveState live =
        store(
            object,
            change.getJson(),
            fingerprint,
            SeenVersions.afterEvent(versionOf(object), change),
            true);
    return new Stored(
        new ObjectUpdate(new Change(before, after), known, live, previous.getAdoptable() != null),
        previous,
        statusOnly);
  }

  /**
   * Stores the object that an outcome brought back; null if it does not exist.
   *
   * @param applied it is the answer to a successful apply, against which later drift is measured
   */
  public void storeAnswer(TrackedObject object, @Nullable String json, boolean applied) {
    String knownUid = TrackedObjects.uid(object);
    JsonNode answer = json == null ? null : tables.step.parse(json);
    LiveState live =
        store(
            object,
            json,
            fingerprint(answer),
            SeenVersions.afterOutcome(versionOf(object), answer),
            !applied);
    live.setUnforeseen(answer != null && !Objects.equals(knownUid, live.getVersion().getUid()));
    tables.markDirty(object);
  }

  /** For an object without the label, whose end no watch would tell. */
  public void invalidate(TrackedObject object) {
    object.setLive(null);
    tables.live.remove(Identity.of(object.getRef()));
    tables.markDirty(object);
  }

  /** Another cluster has taken this one's place. What is wanted stays wanted. */
  public void forgetAll() {
    tables.live.clear();
    tables.pending(ObjectRole.OWNED).clear();
    tables.baselines.clear();
    for (String id : tables.objects.ids()) {
      TrackedObject object = tables.objects.require(id);
      object.setLive(null);
      object.setApplied(null);
      object.setRanToEnd(null);
      object.setAdoptable(null);
      object.setAdopting(false);
      object.setImmutableFor(null);
      object.setPreviewed(null);
      object.setUnknownWriteAt(0);
      writes.clusterReplaced(object.getWrites());
      tables.markDirty(object);
    }
  }

  /** For when the claims, the time or a StorageClass have changed, and the object has not. */
  public void checkHealth(TrackedObject object) {
    JsonNode json = tables.lastSeen(object);
    if (json != null) {
      requireNonNull(object.getLive()).setUnhealthy(health.problem(object, json).orElse(null));
    }
    tables.markDirty(object);
  }

  /** Works out again which differences from the last apply count. */
  void checkDrift(TrackedObject object) {
    drift.check(object);
  }

  /** An earlier release may have stored an edit as drift that is now known to be a provider's. */
  public void recheckProviderEdits(TrackedObject object) {
    if (TrackedObjects.exists(object)
        && !requireNonNull(object.getLive()).getDriftIgnored()
        && ProviderEdits.appliesTo(object.getRef())) {
      TrackedObject opened = tables.objects.require(Identity.of(object.getRef()));
      drift.check(opened);
      if (requireNonNull(opened.getLive()).getDriftIgnored()) {
        tables.markDirty(opened);
      }
    }
  }

  private LiveState store(
      TrackedObject object,
      @Nullable String text,
      String fingerprint,
      SeenVersion version,
      boolean keepBaseline) {
    String id = Identity.of(object.getRef());
    LiveState known = object.getLive();
    object.setAdoptable(null);
    if (text == null || !Objects.equals(version.getUid(), TrackedObjects.uid(object))) {
      object.setAdopting(false);
      object.setImmutableFor(null);
    }
    if (text == null
        || !TrackedObjects.exists(object)
        || !requireNonNull(known).getFingerprint().equals(fingerprint)) {
      object.setPreviewed(null);
      if (keepBaseline) {
        drift.keepBaseline(object);
      }
    }
    LiveState.Builder builder =
        LiveState.newBuilder().setVersion(version).setFingerprint(fingerprint);
    if (text == null) {
      tables.live.remove(id);
      LiveState gone = builder.build();
      object.setLive(gone);
      return gone;
    }
    JsonNode json = tables.step.parse(text);
    LiveState live =
        describe(builder, object.getRef(), json)
            .setRollingOut(isRollingOut(object, json, fingerprint))
            .setAvailability(health.availability(object, json))
            .build();
    object.setStatusDue(health.statusDue(object, json));
    tables.live.put(id, text);
    object.setLive(live);
    if (Health.hasRunToEnd(json) && !(live.getHelmHook() && live.getFailed())) {
      object.setRanToEnd(live.getHash());
    }
    live.setUnhealthy(health.problem(object, json).orElse(null));
    drift.check(object);
    // After the loss of Kafka's data, plugins come back one by one. A write in between would take a
    // hook out.
    if (known == null && TrackedObjects.lacksHooksOf(json, object)) {
      object.setExpectsHooksUntil(tables.step.now() + AWAIT_PLUGINS_MILLIS);
    }
    return live;
  }

  /** What follows from the JSON alone. */
  private static LiveState.Builder describe(LiveState.Builder live, ObjectRef ref, JsonNode json) {
    JsonNode annotations = json.at("/metadata/annotations");
    if (json.at("/metadata/deletionTimestamp").isString()) {
      live.setTerminating(
          json.at("/metadata/finalizers")
              .valueStream()
              .map(JsonNode::asString)
              .collect(joining(", ")));
    }
    return live.setHash(annotations.path(WellKnownKeys.HASH).asString(""))
        .setLabelled(
            json.at("/metadata/labels").path(WellKnownKeys.MANAGED).asString("").equals("true"))
        .setFailed(Health.hasFailed(json))
        .setOrphaned(live.getFingerprint().isEmpty() && ReleasedObjects.isOrphaned(json))
        .setDefinitionOwner(ChartCrds.ownerOf(ref, json))
        .setHelmHook(annotations.has(HelmHook.EVENTS));
  }

  private boolean isRollingOut(TrackedObject object, JsonNode next, String fingerprint) {
    LiveState known = object.getLive();
    return known != null
        && TrackedObjects.exists(object)
        && Health.rollsOut(object.getRef())
        && !Health.hasRolledOut(next)
        && (known.getRollingOut()
            || (!known.getFingerprint().equals(fingerprint)
                && !requireNonNull(tables.lastSeen(object))
                    .at("/spec/template")
                    .equals(next.at("/spec/template"))));
  }

  private static String fingerprint(@Nullable JsonNode json) {
    return json == null ? "" : Ownership.fingerprint(json);
  }

  private static @Nullable SeenVersion versionOf(TrackedObject object) {
    return object.getLive() == null ? null : object.getLive().getVersion();
  }

  /** Storing a version replaces fields of the record, and changes none of its parts in place. */
  private static TrackedObject shallowCopy(TrackedObject object) {
    TrackedObject copy = new TrackedObject();
    object.getSchema().getFields().forEach(field -> copy.put(field.pos(), object.get(field.pos())));
    return copy;
  }
}
