package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Handover;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.hooks.Occasion;
import dev.fleetstream.kube.objects.Identity;
import dev.fleetstream.kube.objects.PrunePolicy;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.SortedSet;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Which plugin wants which object, and where each stands. Whoever changes a tracked object calls
 * {@link #review}, which brings its slots, its timer and the watches into line.
 */
final class Inventory {
  /** A timer: review an object. */
  static final String REVIEW = "review";

  private final Member member;
  private final Guests guests;
  private final Checkups checkups;

  Inventory(Member member, Guests guests, Checkups checkups) {
    this.checkups = checkups;
    this.member = member;
    this.guests = guests;
  }

  Installation installation(String plugin) {
    return member.installations.getOrCreate(
        plugin,
        () ->
            Installation.newBuilder()
                .setToken(0)
                .setRemoving(true)
                .setCause(member.step.position())
                .build());
  }

  SortedSet<String> objectsOf(String plugin) {
    return member.slots.under(plugin).ids().stream()
        .map(entry -> entry.substring(entry.indexOf('/') + 1))
        .collect(Collectors.toCollection(TreeSet::new));
  }

  List<String> objectsIn(String plugin, Slot slot, int limit) {
    return member.slots.under(plugin).under(slot.name()).idsAfter("", limit);
  }

  /** The objects that the plugin has let go of, and that are still to be deleted. */
  List<String> unwantedOf(String plugin) {
    Installation installation = member.installations.require(plugin);
    return IntStream.range(Rank.FIRST_DELETE, Rank.COUNT)
        .boxed()
        .flatMap(rank -> Stream.of(Slot.leaving(rank), Slot.queued(rank), Slot.running(rank)))
        .filter(slot -> slot.countIn(installation) > 0)
        .flatMap(slot -> objectsIn(plugin, slot, slot.countIn(installation)).stream())
        .toList();
  }

  /**
   * Does some work on an object. If that throws, this object alone fails, and is tried again later.
   */
  void attempt(String id, Runnable work) {
    member.step.attempt("the object " + id, work, why -> fail(id, why));
  }

  private void fail(String id, String why) {
    TrackedObject object = member.objects.get(id);
    if (object != null) {
      Line.Retry retry = new Line(member).retry(why, true, 1);
      object.setError(retry.error());
      object.setNotBefore(retry.notBefore());
      member.step.timers().set(retry.notBefore(), REVIEW, id);
      member.note(Finding.BackingOff, retry.error(), object);
      object
          .getClaims()
          .forEach(claim -> move(object, claim, Standing.ofFailed(object), new Need.Nothing()));
    }
  }

  void claim(ObjectRef ref, String manifest, PluginClaim claim, Impulse impulse) {
    String id = Identity.of(ref);
    TrackedObject object = track(ref, claim.getResource());
    Optional<PluginClaim> earlier = Claims.of(object, claim.getPlugin());
    earlier.ifPresent(old -> claim.setSlots(old.getSlots()));
    if (earlier.filter(claim::equals).isPresent()) {
      return;
    }
    List<Object> criteria = Checkups.criteria(object);
    Claims.put(object, claim);
    member.manifests.under(claim.getPlugin()).put(id, new Text(manifest));
    // A new revision seldom changes them, and the live object need not be parsed then.
    if (!Checkups.criteria(object).equals(criteria)) {
      checkups.repeat(object);
    }
    reconsider(object, impulse);
  }

  /** The plugin lets go. The object is pruned after its grace, unless another plugin wants it. */
  void release(String id, String plugin, Impulse impulse) {
    release(id, plugin, impulse, member.step.now());
  }

  /** The same, with a grace that began at the given time. */
  void release(String id, String plugin, Impulse impulse, long since) {
    TrackedObject object = member.objects.require(id);
    PluginClaim claim = Claims.of(object, plugin).orElseThrow();
    if (Claims.isLive(claim)) {
      claim.setReleased(since);
      PruneGate.of(member.installations.require(plugin)).setReleased(member.step.now());
      if (claim.getHandover() != Handover.Helm) {
        member.manifests.under(plugin).remove(id);
      }
      member.step.note(
          Finding.Released, "the plugin no longer has it", null, plugin, object.getRef());
      claimsChanged(object, impulse);
    }
  }

  /** The plugin lets go, and the object stays. */
  void abandon(String id, String plugin, Impulse impulse) {
    TrackedObject object = member.objects.require(id);
    drop(object, Claims.of(object, plugin).orElseThrow());
    claimsChanged(object, impulse);
  }

  /** Hooks have changed, and may make something else of the object. */
  void recompose(TrackedObject object, Impulse impulse) {
    String before = Claims.desired(object);
    guests.compose(object, new Occasion.Existing());
    if (!Claims.desired(object).equals(before)) {
      impel(object, impulse);
    }
    review(object);
  }

  /** Takes in an object that a late command created, so that it is pruned like any other. */
  TrackedObject trackStray(CommandHeader command, String resource) {
    TrackedObject object = track(command.getObject(), resource);
    PruneGate.of(installation(command.getPlugin())).setReleased(member.step.now());
    Claims.put(
        object,
        PluginClaim.newBuilder()
            .setPlugin(command.getPlugin())
            .setCreated("")
            .setApiVersion(command.getObject().getApiVersion())
            .setResource(resource)
            .setHash("")
            .setAdoption("")
            .setReleased(member.step.now())
            .build());
    return object;
  }

  /** For when another cluster has taken this one's place. What is wanted stays wanted. */
  void forgetWhatWasSeen() {
    member.live.clear();
    member.pending.clear();
    member.baselines.clear();
    for (String id : member.objects.ids()) {
      TrackedObject object = member.objects.require(id);
      object.setLive(null);
      object.setApplied(null);
      object.setRanToEnd(null);
      object.setAdoptable(null);
      object.setAdopting(false);
      object.setImmutableFor(null);
      object.setPreviewed(null);
      object.setPace(null);
      object.setDoubtedAt(0);
      object.setAnswerInDoubt(object.getInFlight() != null);
      object.setCause(member.step.position());
      object.setChangedBy(null);
      forgive(object);
      review(object);
    }
  }

  void reviewIfTracked(String id) {
    TrackedObject object = member.objects.get(id);
    if (object != null) {
      attempt(id, () -> review(object));
    }
  }

  Need need(TrackedObject object) {
    return Controls.of(member, object)
        .restrain(
            object,
            HookRoles.restrain(
                member, object, Need.of(object, member.step.now(), () -> isPrunable(object))),
            member.step.now());
  }

  void review(TrackedObject object) {
    Optional<PluginClaim> winner = Claims.winner(object);
    winner.ifPresent(claim -> follow(object, claim));
    Need need = need(object);
    boolean idle = object.getInFlight() == null;
    if (idle && need instanceof Need.Forget forget) {
      forget(object, forget);
      return;
    }
    if (idle && !(need instanceof Need.Act)) {
      forgive(object);
      object.setPace(Pacing.atRest(object.getPace(), member.step.now()));
    }
    long wake =
        need instanceof Need.Wait grace
            ? grace.until()
            : Math.max(object.getNotBefore(), Pacing.notBefore(object.getPace()));
    if (need instanceof Need.Held) {
      wake = Math.max(wake, Controls.nextLook(object));
    }
    if (idle && wake > member.step.now()) {
      member.step.timers().set(wake, REVIEW, Identity.of(object.getRef()));
    }
    for (PluginClaim claim : object.getClaims()) {
      move(object, claim, Standing.of(object, claim, need, member.step.now()), need);
    }
    guests.flag(object, need);
  }

  static void forgive(TrackedObject object) {
    object.setFailures(0);
    object.setError(null);
    object.setNotBefore(0);
  }

  private TrackedObject track(ObjectRef ref, String resource) {
    return member.objects.getOrCreate(
        Identity.of(ref),
        () -> {
          member.watch(ref, 1);
          new UnwantedObjects(member).claimed(ref);
          return TrackedObject.newBuilder()
              .setRef(ref)
              .setResource(resource)
              .setCause(member.step.position())
              .build();
        });
  }

  private void claimsChanged(TrackedObject object, Impulse impulse) {
    checkups.repeat(object);
    reconsider(object, impulse);
  }

  private void reconsider(TrackedObject object, Impulse impulse) {
    guests.compose(object, new Occasion.Rendered(object.getApplied() != null));
    Tolerances.judge(member, object);
    impel(object, impulse);
    review(object);
  }

  private void impel(TrackedObject object, Impulse impulse) {
    object.setCause(impulse.position());
    object.setChangedBy(impulse.changedBy());
    object.setPace(Pacing.after(impulse, object.getPace(), member.step.now()));
    forgive(object);
  }

  /** A wanted object is addressed as its winner says, and has no use for released claims. */
  private void follow(TrackedObject object, PluginClaim winner) {
    object.getClaims().stream()
        .filter(claim -> !Claims.isLive(claim))
        .forEach(
            claim -> {
              drop(object, claim);
              if (!winner.getImplicit()) {
                PruneGate.handedOver(
                    member.installations.require(claim.getPlugin()), winner.getPlugin());
              }
            });
    object.setBlocks(null);
    ObjectRef ref = object.getRef();
    if (!ref.getApiVersion().equals(winner.getApiVersion())) {
      object.setRef(
          new ObjectRef(winner.getApiVersion(), ref.getKind(), ref.getNamespace(), ref.getName()));
      member.watch(object.getRef(), 1);
      member.watch(ref, -1);
    }
    object.setResource(winner.getResource());
  }

  /** The live object's annotation has the last word, so that an operator can rescue it by hand. */
  boolean isPrunable(TrackedObject object) {
    if (object.getClaims().stream().anyMatch(PluginClaim::getImplicit)) {
      return false;
    }
    Text live = member.live.get(Identity.of(object.getRef()));
    return object.getClaims().stream().allMatch(PluginClaim::getPrune)
        && (live == null || PrunePolicy.allows(Json.parse(live.getValue())));
  }

  private void forget(TrackedObject object, Need.Forget forget) {
    if (forget.kept()) {
      member.note(Finding.Kept, forget.why(), object);
    }
    object.getClaims().forEach(claim -> drop(object, claim));
    new UnwantedObjects(member).left(object);
    String id = Identity.of(object.getRef());
    List.of(member.objects, member.live, member.pending, member.baselines)
        .forEach(table -> table.remove(id));
    member.watch(object.getRef(), -1);
    TrackedObject successor =
        object.getBlocks() == null ? null : member.objects.get(object.getBlocks());
    if (successor != null) {
      forgive(successor);
      review(successor);
    }
  }

  private void drop(TrackedObject object, PluginClaim claim) {
    move(object, claim, List.of(), new Need.Nothing());
    Claims.remove(object, claim.getPlugin());
    member.manifests.under(claim.getPlugin()).remove(Identity.of(object.getRef()));
  }

  private void move(TrackedObject object, PluginClaim claim, List<Slot> slots, Need need) {
    new Obstacles(member).ofClaim(object, claim, slots, need);
    List<String> names = slots.stream().map(Slot::name).toList();
    String id = Identity.of(object.getRef());
    Table<Text> index = member.slots.under(claim.getPlugin());
    Map<String, Integer> tally = member.installations.require(claim.getPlugin()).getTally();
    for (String left : claim.getSlots()) {
      if (!names.contains(left)) {
        index.under(left).remove(id);
        count(tally, left, -1);
      }
    }
    for (String entered : names) {
      if (!claim.getSlots().contains(entered)) {
        index.under(entered).put(id, new Text(""));
        count(tally, entered, 1);
      }
    }
    claim.setSlots(names);
    member.touched.add(claim.getPlugin());
  }

  static void count(Map<String, Integer> counts, String key, int more) {
    counts.merge(key, more, (old, change) -> old + change == 0 ? null : old + change);
  }
}
