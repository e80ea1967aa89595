package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.StatusReply;
import dev.fleetstream.avro.StatusRequest;
import dev.fleetstream.avro.state.HeldPrune;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.stream.Stream;

/** Tells placement the state of each plugin that a step has touched, if it has changed. */
record Reports(Member member, Inventory inventory, Summaries summaries) {
  private static final int MESSAGE_LENGTH = 2_000;

  void send() {
    for (String plugin : List.copyOf(member.touched)) {
      Installation installation = member.installations.get(plugin);
      if (installation == null) {
        continue;
      }
      member.attempt(plugin, () -> send(plugin, installation));
      String fault = member.faults.get(plugin);
      if (fault != null) {
        send(
            installation,
            report(plugin, installation, InstallationState.Failed, fault)
                .setIncomplete(true)
                .build());
      }
    }
  }

  /** Tells again what placement may have missed. */
  void reply(StatusRequest request, Facts facts) {
    if (request.getEverything() || !member.isCleared()) {
      facts.tellAgain();
    }
    List<InstallationReport> reports =
        member.installations.ids().stream()
            .map(member.installations::require)
            .filter(installation -> !installation.getLacksContent())
            .flatMap(installation -> Stream.ofNullable(installation.getReported()))
            .toList();
    member.tellPlacement(
        Report.newBuilder()
            .setStatusReply(new StatusReply(request.getToken(), reports, member.isCleared())));
    member.step.note(Finding.Observed, "placement asks for the last reports");
  }

  private void send(String plugin, Installation installation) {
    if (installation.getRemoving()
        && installation.getTally().isEmpty()
        && installation.getHelmReleases().isEmpty()
        && !Sweeps.isUnderWay(member, plugin)) {
      send(
          installation,
          report(plugin, installation, InstallationState.Applied, "removed").setGone(true).build());
      member.installations.remove(plugin);
      return;
    }
    Summaries.Summary summary = summaries.of(plugin, installation);
    HeldPrune held = member.state.getHeldPrunes().get(plugin);
    send(
        installation,
        report(plugin, installation, summary.state(), summary.message())
            .setSound(summaries.isSound(installation, summary))
            .setHeldPrune(
                held != null && summary.state() == InstallationState.Held ? held.getKey() : null)
            .setIncomplete(held != null || mayClaimMore(plugin, installation))
            .setWouldWrite(
                summary.state() == InstallationState.Paused
                    ? summaries.wouldWrite(plugin, installation)
                    : null)
            .build());
  }

  private void send(Installation installation, InstallationReport report) {
    InstallationReport last = installation.getReported();
    if (report.equals(last)) {
      return;
    }
    installation.setReported(report);
    member.tellPlacement(Report.newBuilder().setInstallation(report));
    member.step.note(
        Finding.Reported,
        report.getState() + ": " + report.getMessage(),
        null,
        report.getPlugin(),
        null);
    if (!report.getIncomplete()
        && (last == null || last.getIncomplete() || last.getToken() != report.getToken())) {
      new PruneGate(member, inventory).pluginArrived();
    }
  }

  private boolean mayClaimMore(String plugin, Installation installation) {
    return installation.getStale()
        || installation.getLacksContent()
        || installation.getRenderError() != null
        || !installation.getAwaited().isEmpty()
        || Sweeps.isUnderWay(member, plugin)
        || new TargetScopes(member).of(plugin).anyMatch(scope -> !scope.getListed());
  }

  private static InstallationReport.Builder report(
      String plugin, Installation installation, InstallationState state, String message) {
    return InstallationReport.newBuilder()
        .setPlugin(plugin)
        .setToken(installation.getToken())
        .setState(state)
        .setMessage(Phrases.cut(message, MESSAGE_LENGTH));
  }
}
