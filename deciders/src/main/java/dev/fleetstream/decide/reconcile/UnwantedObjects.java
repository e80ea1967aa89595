package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.Holdings;
import dev.fleetstream.avro.Listed;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.RollCall;
import dev.fleetstream.avro.Unwanted;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.Suspicion;
import dev.fleetstream.avro.state.TargetScope;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.avro.state.Unclaimed;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.List;
import java.util.Locale;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Reports the objects that have Fleetstream's label and that no plugin wants. It never writes them.
 *
 * <p>An object outside the inventory is at first only suspected: its plugin may be on its way, or
 * the watch may lag behind our own delete. It is reported once it has stayed so for a while, and a
 * roll call has shown that every plugin is here and rendered. Its kind stays watched meanwhile, so
 * that its end is seen.
 */
record UnwantedObjects(Member member) {

  /** A timer: ask placement whether any plugin is still to come. */
  static final String ROLL_CALL = "roll-call";

  private static final long PATIENCE_MILLIS = 10_000;
  private static final long LONGEST_PAUSE_MILLIS = 60_000;
  private static final int EXAMPLES = 5;

  /**
   * Takes in a change that the inventory has no use for.
   *
   * @param tracked it has the object under another apiVersion
   */
  void changed(ObjectChange change, boolean tracked) {
    ObjectRef ref = change.getObject();
    Unclaimed known = all().get(Identity.of(ref));
    // Only one version's watch counts for an object, so that its events have one order.
    if (known == null ? !tracked : known.getRef().equals(ref)) {
      seen(ref, change.getJson(), change.getListId(), tracked);
    }
  }

  void listed(Listed list) {
    forget(
        list.getApiVersion(), list.getKind(), each -> !each.getListId().equals(list.getListId()));
  }

  /** No watch would tell what becomes of its objects. */
  void unserved(ApiResource api) {
    forget(api.getApiVersion(), api.getKind(), each -> true);
  }

  void forgetAll() {
    all().ids().forEach(this::forget);
  }

  /** An object enters the inventory. */
  void claimed(ObjectRef ref) {
    Unclaimed known = all().get(Identity.of(ref));
    if (known != null) {
      acquit(known);
    }
  }

  /** An object is about to leave the inventory, and may stay on the cluster. */
  void left(TrackedObject object) {
    String id = Identity.of(object.getRef());
    if (object.getLive() != null) {
      Text json = member.live.get(id);
      forget(id);
      seen(
          object.getRef(),
          json == null ? null : json.getValue(),
          object.getLive().getListId(),
          false);
    } else if (all().get(id) != null) {
      suspect(all().require(id));
    }
  }

  /** Asks if a suspect is due, and sees to the next look, as no answer may come. */
  void callRoll() {
    long now = member.step.now();
    if (member.state.getRollCallDue() > now) {
      return;
    }
    member.state.setRollCallDue(0);
    Unclaimed oldest = oldestSuspect().orElse(null);
    if (oldest == null) {
      return;
    }
    long age = now - oldest.getSince();
    if (age < PATIENCE_MILLIS) {
      callRollAt(oldest.getSince() + PATIENCE_MILLIS);
      return;
    }
    if (knowsWhatIsWanted()) {
      member.tellPlacement(Report.newBuilder().setRollCall(new RollCall(now)));
    }
    callRollAt(now + Math.min(age / 2, LONGEST_PAUSE_MILLIS));
  }

  /** Placement has answered. What this step has no room for takes another roll call. */
  void confirm(RollCall call) {
    if (!knowsWhatIsWanted()) {
      member.step.note(Finding.Deferred, "not all plugins have been rendered");
      return;
    }
    int count = 0;
    for (String key : suspects().idsAfter("", member.step.room())) {
      Unclaimed object = all().require(idIn(key));
      if (object.getSince() + PATIENCE_MILLIS <= call.getAsked()) {
        suspects().remove(key);
        setReported(object, true);
        object.setSuspicion(Suspicion.Reported);
        count++;
      }
    }
    member.step.note(
        Finding.Reported, "no plugin wants " + Phrases.count(count, "more marked object"));
    oldestSuspect()
        .ifPresent(
            next -> callRollAt(Math.max(member.step.now(), next.getSince() + PATIENCE_MILLIS)));
  }

  void reportIfChanged() {
    if (!member.unwantedChanged && !member.scopesChanged()) {
      return;
    }
    int count = member.state.getUnwanted();
    List<String> kinds =
        member.state.getScopes().keySet().stream()
            .map(UnwantedObjects::qualifiedKind)
            .distinct()
            .sorted()
            .toList();
    member.tellPlacement(
        Report.newBuilder()
            .setHoldings(new Holdings(kinds, count == 0 ? null : new Unwanted(count, examples()))));
  }

  private List<ObjectRef> examples() {
    return reported().idsAfter("", EXAMPLES).stream()
        .map(id -> all().require(id).getRef())
        .toList();
  }

  /** Whether all that the plugins here will claim has been claimed. */
  private boolean knowsWhatIsWanted() {
    MemberState state = member.state;
    return member.isCleared()
        && state.getUnreachable() == null
        && state.getRendering().isEmpty()
        && state.getSweeps().isEmpty()
        && state.getTargetScopes().stream().allMatch(TargetScope::getListed)
        && member.installations.ids().stream()
            .map(member.installations::require)
            .allMatch(UnwantedObjects::hasClaimedAll);
  }

  private static boolean hasClaimedAll(Installation installation) {
    return installation.getRemoving()
        || (installation.getRendered() && !ReleaseStates.anyUnderWay(installation));
  }

  private void seen(
      ObjectRef ref, @Nullable String json, @Nullable String listId, boolean tracked) {
    String id = Identity.of(ref);
    if (json == null
        || !Ownership.isMarked(ref.getKind(), Json.parse(json))
        || member.apis.get(Identity.api(ref)) == null) {
      forget(id);
      return;
    }
    Unclaimed object = all().getOrCreate(id, () -> Unclaimed.newBuilder().setRef(ref).build());
    object.setListId(requireNonNullElse(listId, object.getListId()));
    if (!tracked && object.getSuspicion() == Suspicion.Claimed) {
      suspect(object);
    }
  }

  private void suspect(Unclaimed object) {
    object.setSuspicion(Suspicion.Suspected);
    object.setSince(member.step.now());
    suspects().put(key(object), new Text(""));
    member.watch(object.getRef(), 1);
    callRollAt(object.getSince() + PATIENCE_MILLIS);
  }

  private void acquit(Unclaimed object) {
    if (object.getSuspicion() == Suspicion.Claimed) {
      return;
    }
    if (object.getSuspicion() == Suspicion.Reported) {
      setReported(object, false);
    } else {
      suspects().remove(key(object));
    }
    object.setSuspicion(Suspicion.Claimed);
    member.watch(object.getRef(), -1);
  }

  private void forget(String apiVersion, String kind, Predicate<Unclaimed> gone) {
    Table<Unclaimed> ofKind = all().under(Identity.groupAndKind(apiVersion, kind));
    ofKind.ids().stream()
        .map(ofKind::require)
        .filter(each -> each.getRef().getApiVersion().equals(apiVersion) && gone.test(each))
        .forEach(each -> forget(Identity.of(each.getRef())));
  }

  private void forget(String id) {
    Unclaimed object = all().get(id);
    if (object != null) {
      acquit(object);
      all().remove(id);
    }
  }

  private void setReported(Unclaimed object, boolean unwanted) {
    ObjectRef ref = object.getRef();
    String id = Identity.of(ref);
    if (unwanted) {
      reported().put(id, new Text(""));
    } else {
      reported().remove(id);
    }
    member.state.setUnwanted(member.state.getUnwanted() + (unwanted ? 1 : -1));
    member.unwantedChanged = true;
    member.step.report(
        new Obstacle(
            "",
            "unwanted/" + id,
            ref,
            unwanted ? "Unwanted" : null,
            unwanted ? advice(ref) : "",
            "",
            List.of()));
  }

  private static String advice(ObjectRef ref) {
    return ("%s has the label %s, but no plugin wants it, so it is neither healed nor deleted."
            + " %s it to a plugin, or keep it as your own with `kubectl label %s %s%s %s-`")
        .formatted(
            ObjectRefs.describe(ref),
            WellKnownKeys.MANAGED,
            PrunePolicy.losesData(ref) ? "Add" : "Delete it, add",
            ObjectRefs.qualifiedKind(ref.getApiVersion(), ref.getKind()).toLowerCase(Locale.ROOT),
            ref.getName(),
            ref.getNamespace().isEmpty() ? "" : " -n " + ref.getNamespace(),
            WellKnownKeys.MANAGED);
  }

  private void callRollAt(long time) {
    if (member.state.getRollCallDue() == 0 || time < member.state.getRollCallDue()) {
      member.state.setRollCallDue(time);
      member.step.timers().set(time, ROLL_CALL, "");
    }
  }

  private Optional<Unclaimed> oldestSuspect() {
    return suspects().first().map(key -> all().require(idIn(key)));
  }

  private static String qualifiedKind(String api) {
    int slash = api.lastIndexOf('/');
    return ObjectRefs.qualifiedKind(api.substring(0, slash), api.substring(slash + 1));
  }

  private static String key(Unclaimed object) {
    return String.format(Locale.ROOT, "%015d/%s", object.getSince(), Identity.of(object.getRef()));
  }

  private static String idIn(String key) {
    return key.substring(key.indexOf('/') + 1);
  }

  /** By {@link Identity#of}. */
  private Table<Unclaimed> all() {
    return member.table("unclaimed", Unclaimed.class);
  }

  /** An index, the oldest first. */
  private Table<Text> suspects() {
    return member.table("suspect", Text.class);
  }

  /** An index, by {@link Identity#of}. */
  private Table<Text> reported() {
    return member.table("unwanted", Text.class);
  }
}
