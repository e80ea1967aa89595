package dev.fleetstream.reconciler.reconcile;

import static dev.fleetstream.avro.InstallationState.Applied;
import static dev.fleetstream.avro.InstallationState.Applying;
import static dev.fleetstream.avro.InstallationState.Failed;
import static dev.fleetstream.avro.InstallationState.Healthy;
import static dev.fleetstream.avro.InstallationState.Unreachable;
import static dev.fleetstream.avro.InstallationState.Waiting;
import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.avro.state.MemberState;
import dev.fleetstream.avro.state.PluginClaim;
import dev.fleetstream.avro.state.TrackedObject;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Phrases;
import dev.fleetstream.schemas.kafka.Topic;
import dev.fleetstream.schemas.kube.ObjectRefs;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;

/** Tells placement the state of each plugin that a step has touched, if it has changed. */
final class Reports {
  private static final int MESSAGE_LENGTH = 2_000;

  private record Summary(InstallationState state, String message) {}

  private final Member member;
  private final Inventory inventory;

  Reports(Member member, Inventory inventory) {
    this.member = member;
    this.inventory = inventory;
  }

  void send() {
    for (String plugin : member.touched) {
      Installation installation = member.installations.get(plugin);
      if (installation == null) {
        continue;
      }
      boolean gone = installation.getRemoving() && installation.getTally().isEmpty();
      Summary summary = gone ? new Summary(Applied, "removed") : summarise(plugin, installation);
      InstallationReport report =
          new InstallationReport(
              plugin,
              installation.getToken(),
              summary.state(),
              Phrases.cut(summary.message(), MESSAGE_LENGTH),
              gone);
      if (!report.equals(installation.getReported())) {
        installation.setReported(report);
        member.step.emit(
            Topic.HUB,
            "report/" + member.name(),
            HubEvent.newBuilder().setReport(new Report(member.name(), report, null)).build());
        member.step.note(
            Finding.Reported, summary.state() + ": " + summary.message(), null, plugin, null);
      }
      if (gone) {
        member.installations.remove(plugin);
      }
    }
  }

  private Summary summarise(String plugin, Installation installation) {
    MemberState cluster = member.state;
    String unreachable =
        cluster.getUnreachable() != null ? cluster.getUnreachable() : cluster.getUnwritable();
    if (unreachable != null) {
      return new Summary(Unreachable, unreachable);
    }
    if (cluster.getIdentity() == null) {
      return new Summary(Waiting, "waiting for the first contact with the cluster");
    }
    String applying = "applying revision " + installation.getRevision();
    if (installation.getStale()) {
      return new Summary(Applying, applying);
    }
    int leaving = Slot.unfinished(installation, Rank.FIRST_DELETE, Rank.COUNT);
    String held =
        leaving > 0 && Dispatcher.holdsBackPruning(installation)
            ? " (until then, " + Phrases.count(leaving, "old object") + " will not be pruned)"
            : "";
    Optional<String> failure = failure(plugin, installation);
    if (failure.isPresent()) {
      return new Summary(Failed, failure.get() + held);
    }
    if (Slot.unfinished(installation, 0, Rank.FIRST_DELETE) > 0) {
      return new Summary(Applying, applying);
    }
    if (!installation.getAwaited().isEmpty()) {
      return new Summary(
          Waiting,
          "waiting for the cluster to serve "
              + String.join(", ", installation.getAwaited())
              + held);
    }
    return example(plugin, installation, Slot.TERMINATING, Reports::terminating)
        .map(message -> new Summary(Waiting, message))
        .or(
            () ->
                Optional.of(new Summary(Applying, "removing what is no longer wanted"))
                    .filter(unused -> leaving > 0))
        .or(
            () ->
                example(plugin, installation, Slot.UNHEALTHY, Reports::unhealthy)
                    .map(message -> new Summary(Applied, message)))
        .orElseGet(
            () ->
                new Summary(Healthy, Phrases.count(Slot.HEALTHY.countIn(installation), "object")));
  }

  private Optional<String> failure(String plugin, Installation installation) {
    Map<String, String> watchFailures = member.state.getWatchFailures();
    return Optional.ofNullable(installation.getRenderError())
        .or(
            () ->
                example(
                    plugin,
                    installation,
                    Slot.FAILING,
                    object -> requireNonNull(object.getError())))
        .or(() -> example(plugin, installation, Slot.CONFLICT, Reports::conflict))
        .or(
            () ->
                example(
                    plugin,
                    installation,
                    Slot.UNDELETABLE,
                    object -> requireNonNull(object.getError())))
        .or(
            () ->
                installation.getApis().stream()
                    .filter(watchFailures::containsKey)
                    .findFirst()
                    .map(
                        api ->
                            "cannot watch "
                                + api
                                + ", so its drift would go unseen: "
                                + watchFailures.get(api)));
  }

  private Optional<String> example(
      String plugin,
      Installation installation,
      Slot slot,
      Function<TrackedObject, String> sentence) {
    int count = slot.countIn(installation);
    if (count == 0) {
      return Optional.empty();
    }
    TrackedObject first = member.objects.require(inventory.objectsIn(plugin, slot, 1).get(0));
    return Optional.of(sentence.apply(first) + Phrases.andMore(count));
  }

  private static String conflict(TrackedObject object) {
    PluginClaim winner = Claims.speaker(object);
    String others =
        object.getClaims().stream()
            .filter(claim -> Claims.disagrees(claim, winner))
            .map(PluginClaim::getPlugin)
            .collect(joining(", "));
    return "the plugins %s and %s want %s with different content. That of the older, %s, stays. Make them equal, or take it out of one"
        .formatted(
            winner.getPlugin(), others, ObjectRefs.describe(object.getRef()), winner.getPlugin());
  }

  private static String terminating(TrackedObject object) {
    String finalizers = requireNonNullElse(requireNonNull(object.getLive()).getTerminating(), "");
    return ObjectRefs.describe(object.getRef())
        + " is being deleted"
        + (finalizers.isEmpty() ? "" : ", and waits for the finalizers " + finalizers);
  }

  private static String unhealthy(TrackedObject object) {
    return ObjectRefs.describe(object.getRef())
        + ": "
        + requireNonNull(object.getLive()).getUnhealthy();
  }
}
