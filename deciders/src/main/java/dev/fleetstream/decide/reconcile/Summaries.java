package dev.fleetstream.decide.reconcile;

import static dev.fleetstream.avro.InstallationState.Applied;
import static dev.fleetstream.avro.InstallationState.Applying;
import static dev.fleetstream.avro.InstallationState.Drifted;
import static dev.fleetstream.avro.InstallationState.Failed;
import static dev.fleetstream.avro.InstallationState.Healthy;
import static dev.fleetstream.avro.InstallationState.Paused;
import static dev.fleetstream.avro.InstallationState.Unreachable;
import static dev.fleetstream.avro.InstallationState.Waiting;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.Clearance;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.state.HeldPrune;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.resource.Drift;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Puts the state of a plugin on a cluster into a word and a sentence. The most pressing fact wins.
 */
record Summaries(Member member, Inventory inventory, Replacements replacements) {
  private static final int PREVIEWED = 8;

  record Summary(InstallationState state, String message) {}

  Summary of(String plugin, Installation installation) {
    MemberState cluster = member.state;
    String unreachable =
        cluster.getUnreachable() != null ? cluster.getUnreachable() : cluster.getUnwritable();
    if (unreachable != null) {
      return new Summary(Unreachable, unreachable);
    }
    if (!member.isCleared()) {
      return as(Failed, Optional.ofNullable(cluster.getClearance()).map(Clearance::getRefusal))
          .orElse(new Summary(Waiting, "waiting for the first contact with the cluster"));
    }
    Look look = new Look(plugin, installation);
    if (installation.getPaused() != null) {
      return new Summary(Paused, installation.getPaused() + "; " + look.withheld());
    }
    String removing =
        installation.getReleasing()
            ? "letting go of its objects, which stay"
            : "removing what is no longer wanted";
    String applying =
        installation.getRemoving() ? removing : "applying revision " + installation.getRevision();
    if (installation.getLacksContent()) {
      return new Summary(
          Applying,
          "part of revision "
              + installation.getRevision()
              + " did not arrive through Kafka, and will be sent again");
    }
    if (installation.getStale() || Sweeps.isUnderWay(member, plugin)) {
      return new Summary(Applying, applying);
    }
    if (look.heldPrune().isPresent()) {
      return new Summary(InstallationState.Held, look.heldPrune().get());
    }
    String writing =
        cluster.getHubCheck() == 0
            ? applying
            : applying + ", once the event source has listed the hub";
    int leaving = Slot.unfinished(installation, Rank.FIRST_DELETE, Rank.COUNT);
    int old = Slot.unfinished(installation, Rank.FIRST_PRUNE, Rank.COUNT);
    String held =
        old > 0 && Dispatcher.holdsBackPruning(installation)
            ? " (until then, " + Phrases.count(old, "old object") + " will not be pruned)"
            : "";
    HookStatus hooks = new HookStatus(member, plugin);
    return as(Failed, look.failure().map(why -> why + held))
        .or(() -> as(Drifted, look.loop()))
        .or(() -> as(Applying, hooks.running()))
        .or(() -> as(Applying, Optional.of(writing).filter(unused -> look.isWriting())))
        .or(() -> as(Waiting, look.awaited().map(what -> what + held)))
        .or(
            () ->
                as(
                    Applying,
                    Optional.of(applying)
                        .filter(unused -> ReleaseStates.anyUnderWay(installation))))
        .or(() -> as(Drifted, look.drift()))
        .or(
            () ->
                as(
                    Applying,
                    replacements.awaited(installation).or(() -> look.flagged(Flag.Evictable))))
        .or(
            () ->
                PruneGate.awaited(installation)
                    .map(
                        why ->
                            look.unhealthy()
                                .map(ill -> new Summary(Applied, ill + "; " + why))
                                .orElse(new Summary(Waiting, why))))
        .or(
            () ->
                as(
                    Applying,
                    Optional.of(removing)
                        .filter(unused -> leaving > 0 || ReleaseStates.anyLeaving(installation))))
        .or(() -> as(Applied, look.unhealthy()))
        .orElseGet(() -> new Summary(Healthy, look.counts() + look.notice()));
  }

  /**
   * Drift that is left in place hides whether the rest is well, and must not hold up a rollout. Nor
   * may old objects that wait for another plugin, which may in turn depend on this one.
   */
  boolean isSound(Installation installation, Summary summary) {
    return summary.state() == Healthy
        || PruneGate.awaited(installation)
            .map(why -> new Summary(Waiting, why))
            .equals(Optional.of(summary))
        || (summary.state() == Drifted
            && installation.getAwaited().isEmpty()
            && !ReleaseStates.anyUnderWay(installation)
            && Slot.UNHEALTHY.countIn(installation) + Slot.LOOPING.countIn(installation) == 0);
  }

  /** Whether the end of a pause would bring a write. Null while that is being found out. */
  @Nullable Boolean wouldWrite(String plugin, Installation installation) {
    if (installation.getStale() || installation.getLacksContent()) {
      return null;
    }
    Look look = new Look(plugin, installation);
    if (look.heldPrune().or(look::failure).or(() -> look.flagged(Flag.Withheld)).isPresent()
        || Slot.WITHHELD.countIn(installation)
                + Slot.STAGED.countIn(installation)
                + Slot.OTHER_MARKS.countIn(installation)
            > 0
        || (look.drift().isPresent()
            && installation.getDriftMode().equals(Drift.Mode.Correct.name()))) {
      return true;
    }
    boolean comparing =
        Sweeps.isUnderWay(member, plugin)
            || look.isWriting()
            || Slot.EXPECTING.countIn(installation) + Slot.STALLED.countIn(installation) > 0;
    return comparing ? null : Boolean.FALSE;
  }

  private static Optional<Summary> as(InstallationState state, Optional<String> message) {
    return message.map(text -> new Summary(state, text));
  }

  /** Finds an example of each kind of fact. */
  private final class Look {
    private final String plugin;
    private final Installation installation;

    Look(String plugin, Installation installation) {
      this.plugin = plugin;
      this.installation = installation;
    }

    Optional<String> failure() {
      return Optional.ofNullable(installation.getRenderError())
          .or(() -> new HookStatus(member, plugin).failure())
          .or(() -> example(Slot.FAILING, object -> requireNonNull(object.getError())))
          .or(() -> example(Slot.CONFLICT, Summaries::conflict))
          .or(() -> example(Slot.UNDELETABLE, object -> requireNonNull(object.getError())))
          .or(() -> flagged(Flag.Failed))
          .or(() -> replacements.failure(plugin, installation))
          .or(this::blindness);
    }

    Optional<String> heldPrune() {
      return Optional.ofNullable(member.state.getHeldPrunes().get(plugin))
          .map(HeldPrune::getMessage);
    }

    Optional<String> loop() {
      return example(Slot.LOOPING, object -> Pacing.describe(object.getRef(), object.getPace()))
          .or(() -> flagged(Flag.Looping));
    }

    boolean isWriting() {
      return Slot.unfinished(installation, 0, Rank.FIRST_DELETE) > 0
          || (installation.getReplacement() == null
              && Stream.of(Flag.Queued, Flag.Running, Flag.Writing)
                  .anyMatch(flag -> flag.countIn(installation) > 0))
          || new TargetScopes(member).of(plugin).anyMatch(scope -> !scope.getListed());
    }

    Optional<String> awaited() {
      return Optional.of(installation.getAwaited())
          .filter(apis -> !apis.isEmpty())
          .map(apis -> "waiting for the cluster to serve " + String.join(", ", apis))
          .or(() -> example(Slot.TERMINATING, Summaries::terminating))
          .or(() -> example(Slot.EXPECTING, Summaries::expecting))
          .or(
              () ->
                  example(
                      Slot.WITHHELD, object -> name(object) + " is shared with a paused plugin"))
          .or(() -> flagged(Flag.Blocked))
          .or(
              () ->
                  example(
                      Slot.STALLED,
                      object ->
                          name(object)
                              + " needs what an old object holds, which is deleted first"));
    }

    Optional<String> drift() {
      return example(Slot.DRIFTED, this::held).or(() -> flagged(Flag.Drifted));
    }

    String withheld() {
      boolean looking = installation.getStale() || Sweeps.isUnderWay(member, plugin) || isWriting();
      return heldPrune()
          .or(this::failure)
          .or(this::preview)
          .or(() -> flagged(Flag.Withheld))
          .or(this::drift)
          .or(this::awaited)
          .or(
              () ->
                  example(
                      Slot.OTHER_MARKS,
                      object -> "nothing would change but Fleetstream's marks on " + name(object)))
          .orElse(looking ? "comparing" : "nothing would change");
    }

    Optional<String> unhealthy() {
      return flagged(Flag.Lacking)
          .or(() -> example(Slot.UNHEALTHY, Summaries::unhealthy))
          .or(() -> flagged(Flag.Unhealthy));
    }

    String counts() {
      String objects = Phrases.count(Slot.HEALTHY.countIn(installation), "object");
      return member.hookSets.get(plugin) == null
          ? objects
          : objects + ", " + Phrases.count(Flag.Hooked.countIn(installation), "target");
    }

    String notice() {
      return example(
              Slot.NOTICED,
              object ->
                  Notices.of(object, Claims.of(object, plugin).orElseThrow()).orElse(name(object)))
          .map(notice -> "; " + notice)
          .orElse("");
    }

    Optional<String> flagged(Flag flag) {
      return new Flags(member).example(plugin, flag);
    }

    private Optional<String> blindness() {
      Map<String, String> failures = member.state.getWatchFailures();
      return failures.keySet().stream()
          .sorted()
          .filter(installation.getApis()::contains)
          .map(
              api -> "cannot watch " + api + ", so its drift would go unseen: " + failures.get(api))
          .findFirst()
          .or(
              () ->
                  new TargetScopes(member)
                      .of(plugin)
                      .filter(scope -> scope.getFailure() != null)
                      .map(
                          scope ->
                              "cannot watch the hooks' targets of the kind "
                                  + scope.getWatch().getKind()
                                  + ": "
                                  + scope.getFailure())
                      .findFirst());
    }

    /** Counts each kind of write, and names the gravest few. */
    private Optional<String> preview() {
      List<String> counts = new ArrayList<>();
      List<String> named = new ArrayList<>();
      for (Withheld write : Withheld.values()) {
        int count = write.slot().countIn(installation);
        if (count > 0) {
          counts.add(count + " " + write.words);
          inventory
              .objectsIn(plugin, write.slot(), Math.min(count, PREVIEWED - named.size()))
              .forEach(id -> named.add(held(member.objects.require(id))));
        }
      }
      int total = Slot.WITHHELD.countIn(installation);
      return total <= 1
          ? named.stream().findFirst()
          : Optional.of(
              String.join(", ", counts)
                  + ": "
                  + String.join(" | ", named)
                  + Phrases.andMore(total - named.size() + 1));
    }

    private String held(TrackedObject object) {
      return Summaries.held(object, inventory.need(object));
    }

    private Optional<String> example(Slot slot, Function<TrackedObject, String> sentence) {
      int count = slot.countIn(installation);
      if (count == 0) {
        return Optional.empty();
      }
      TrackedObject first = member.objects.require(inventory.objectsIn(plugin, slot, 1).get(0));
      return Optional.of(sentence.apply(first) + Phrases.andMore(count));
    }
  }

  private static String name(TrackedObject object) {
    return ObjectRefs.describe(object.getRef());
  }

  static String held(TrackedObject object, Need need) {
    if (need instanceof Need.Act act && act.motive() == Need.Motive.SECOND_LOOK) {
      return act.reason();
    }
    return need instanceof Need.Held held ? held.why() : name(object);
  }

  static String expecting(TrackedObject object) {
    return name(object) + " bears the work of hooks whose plugins have not arrived yet";
  }

  static String unhealthy(TrackedObject object) {
    return name(object) + ": " + requireNonNull(object.getLive()).getUnhealthy();
  }

  static String conflict(TrackedObject object) {
    PluginClaim winner = Claims.speaker(object);
    String others =
        object.getClaims().stream()
            .filter(claim -> Claims.conflicts(claim, winner))
            .map(PluginClaim::getPlugin)
            .collect(joining(", "));
    return "the plugins %s and %s want %s with different content. That of the older, %s, stays. Make them equal, or take it out of one"
        .formatted(winner.getPlugin(), others, name(object), winner.getPlugin());
  }

  static String terminating(TrackedObject object) {
    String finalizers = requireNonNullElse(requireNonNull(object.getLive()).getTerminating(), "");
    return name(object)
        + " is being deleted"
        + (finalizers.isEmpty() ? "" : ", and waits for the finalizers " + finalizers);
  }
}
