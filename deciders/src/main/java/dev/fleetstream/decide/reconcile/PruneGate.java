package dev.fleetstream.decide.reconcile;

import static java.util.Objects.requireNonNull;

import dev.fleetstream.avro.PruneAnswer;
import dev.fleetstream.avro.PruneRequest;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.Pruning;
import dev.fleetstream.decide.core.Grace;
import dev.fleetstream.kube.objects.ObjectRefs;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * Keeps the objects that a plugin has let go of while they may still be needed: by a plugin that is
 * about to take one over, which only placement knows, or by the old Pods of a workload.
 */
record PruneGate(Member member, Inventory inventory) {
  private static final long PATIENCE_MILLIS = 60_000;

  /** For how long placement's consent holds. */
  private static final long CONSENT_MILLIS = 10_000;

  static Pruning of(Installation installation) {
    if (installation.getPruning() == null) {
      installation.setPruning(Pruning.newBuilder().build());
    }
    return requireNonNull(installation.getPruning());
  }

  /** What the plugin's deletions wait for; empty if nothing. */
  static Optional<String> awaited(Installation installation) {
    return Optional.ofNullable(installation.getPruning()).map(Pruning::getAwaited);
  }

  /** Another plugin has an object that this one has let go of. */
  static void handedOver(Installation installation, String successor) {
    Pruning pruning = of(installation);
    pruning.setSuccessors(
        Stream.concat(pruning.getSuccessors().stream(), Stream.of(successor))
            .distinct()
            .sorted()
            .toList());
  }

  /**
   * Notes what the deletions of a rank wait for. Call it with the plugin's first unfinished rank.
   */
  void review(String plugin, Installation installation, int rank) {
    if (installation.getPruning() == null) {
      return;
    }
    Optional<String> before = awaited(installation);
    int old = Slot.unfinished(installation, Rank.FIRST_DELETE, Rank.COUNT);
    if (old == 0 && ReleaseStates.anyAwaitsPreDelete(installation)) {
      of(installation)
          .setAwaited(
              Optional.ofNullable(of(installation).getRefusal())
                  .map(why -> "the delete hooks of its Helm release will not run " + why)
                  .orElse(null));
    } else if (old == 0) {
      installation.setPruning(null);
    } else {
      of(installation)
          .setAwaited(
              Optional.ofNullable(of(installation).getRefusal())
                  .or(() -> rollout(plugin, installation, rank))
                  .map(why -> Phrases.count(old, "old object") + " will not be pruned " + why)
                  .orElse(null));
    }
    if (!awaited(installation).equals(before)) {
      member.touched.add(plugin);
    }
  }

  /** Those of the queued objects that may be deleted now. Placement is asked about the others. */
  List<String> allowed(String plugin, Installation installation, int rank, List<String> ids) {
    Pruning pruning = of(installation);
    if (pruning.getRefusal() == null && rollout(plugin, installation, rank).isPresent()) {
      return List.of();
    }
    long now = member.step.now();
    List<String> allowed =
        now > pruning.getAgreedAt() + CONSENT_MILLIS
            ? List.of()
            : ids.stream()
                .filter(id -> Need.endOfGrace(member.objects.require(id)) <= pruning.getAgreedTo())
                .toList();
    if (allowed.size() < ids.size()) {
      ask(plugin, pruning, List.of());
    }
    return allowed;
  }

  /**
   * Whether a Helm release may go, with all these objects. If that is not known, placement is
   * asked.
   */
  boolean allowsUninstall(String plugin, long released, List<String> objects) {
    Pruning pruning = of(member.installations.require(plugin));
    pruning.setReleased(Math.max(pruning.getReleased(), released));
    long now = member.step.now();
    long endOfGrace = released + Grace.MILLIS;
    if (now < endOfGrace) {
      member.step.timers().set(endOfGrace, Replacements.NUDGE, plugin);
      return false;
    }
    boolean agreed =
        now <= pruning.getAgreedAt() + CONSENT_MILLIS && endOfGrace <= pruning.getAgreedTo();
    if (!agreed) {
      ask(plugin, pruning, objects);
    }
    return agreed;
  }

  private void ask(String plugin, Pruning pruning, List<String> more) {
    long now = member.step.now();
    if (pruning.getDue() <= now) {
      pruning.setAsked(now);
      askAgainAt(now + PATIENCE_MILLIS, plugin, pruning);
      member.tellPlacement(
          Report.newBuilder()
              .setPruneRequest(
                  new PruneRequest(
                      plugin,
                      now,
                      pruning.getReleased(),
                      Stream.concat(inventory.unwantedOf(plugin).stream(), more.stream())
                          .distinct()
                          .toList())));
    }
  }

  void answered(PruneAnswer answer) {
    Installation installation = member.installations.get(answer.getPlugin());
    Pruning pruning = installation == null ? null : installation.getPruning();
    if (pruning == null || pruning.getAsked() != answer.getAsked()) {
      member.step.note(
          Finding.Stale, "it answers an earlier request", null, answer.getPlugin(), null);
      return;
    }
    long now = member.step.now();
    member.step.timers().cancel(pruning.getDue(), Replacements.NUDGE, answer.getPlugin());
    member.touched.add(answer.getPlugin());
    pruning.setRefusal(answer.getRefusal());
    if (answer.getRefusal() == null) {
      pruning.setAgreedTo(answer.getAsked());
      pruning.setAgreedAt(now);
      pruning.setDue(0);
    } else {
      pruning.setAgreedTo(0);
      askAgainAt(
          now + Math.min(PATIENCE_MILLIS, 1_000 + (now - pruning.getReleased()) / 4),
          answer.getPlugin(),
          pruning);
    }
    member.step.note(
        answer.getRefusal() == null ? Finding.Observed : Finding.Deferred,
        answer.getRefusal() == null
            ? "no other plugin is about to take its old objects"
            : "its old objects stay " + answer.getRefusal(),
        null,
        answer.getPlugin(),
        null);
  }

  /**
   * A plugin has claimed all that it wants, and placement has been told. Those that waited ask
   * again.
   */
  void pluginArrived() {
    for (String plugin : member.state.getBusy()) {
      Installation installation = member.installations.get(plugin);
      Pruning pruning = installation == null ? null : installation.getPruning();
      if (pruning != null && pruning.getRefusal() != null) {
        askAgainAt(member.step.now() + 1, plugin, pruning);
      }
    }
  }

  private void askAgainAt(long time, String plugin, Pruning pruning) {
    pruning.setDue(time);
    member.step.timers().set(time, Replacements.NUDGE, plugin);
  }

  private Optional<String> rollout(String plugin, Installation installation, int rank) {
    if (rank < Rank.FIRST_USED_BY_PODS) {
      return Optional.empty();
    }
    return rollout(plugin)
        .or(
            () ->
                of(installation).getSuccessors().stream()
                    .filter(successor -> member.installations.get(successor) != null)
                    .flatMap(successor -> rollout(successor).or(() -> writes(successor)).stream())
                    .findFirst());
  }

  private Optional<String> rollout(String plugin) {
    int count = Slot.ROLLING_OUT.countIn(member.installations.require(plugin));
    return count == 0
        ? Optional.empty()
        : Optional.of(
            "until "
                + ObjectRefs.describe(
                    member
                        .objects
                        .require(inventory.objectsIn(plugin, Slot.ROLLING_OUT, 1).get(0))
                        .getRef())
                + " has rolled out, for the sake of its old Pods");
  }

  private Optional<String> writes(String successor) {
    Installation installation = member.installations.require(successor);
    return Optional.of("until the plugin " + successor + " has written what it has taken over")
        .filter(
            why ->
                Slot.unfinished(installation, 0, Rank.FIRST_DELETE) > 0
                    || Dispatcher.holdsBackPruning(installation));
  }
}
