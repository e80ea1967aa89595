package dev.fleetstream.reconciler.reconcile;

import dev.fleetstream.avro.InstallationReport;
import dev.fleetstream.avro.InstallationState;
import dev.fleetstream.avro.Report;
import dev.fleetstream.avro.state.Installation;
import dev.fleetstream.reconciler.core.Finding;
import dev.fleetstream.reconciler.core.Phrases;

/** Tells placement the state of each plugin that a step has touched, if it has changed. */
record Reports(Member member, Summaries summaries) {
  private static final int MESSAGE_LENGTH = 2_000;

  void send() {
    for (String plugin : member.touched) {
      Installation installation = member.installations.get(plugin);
      if (installation == null) {
        continue;
      }
      boolean gone =
          installation.getRemoving()
              && installation.getTally().isEmpty()
              && !Sweeps.isUnderWay(member, plugin);
      Summaries.Summary summary =
          gone
              ? new Summaries.Summary(InstallationState.Applied, "removed")
              : summaries.of(plugin, installation);
      InstallationReport report =
          new InstallationReport(
              plugin,
              installation.getToken(),
              summary.state(),
              Phrases.cut(summary.message(), MESSAGE_LENGTH),
              gone,
              !gone && summaries.isSound(installation, summary));
      if (!report.equals(installation.getReported())) {
        installation.setReported(report);
        member.tellPlacement(Report.newBuilder().setInstallation(report));
        member.step.note(
            Finding.Reported, summary.state() + ": " + summary.message(), null, plugin, null);
      }
      if (gone) {
        member.installations.remove(plugin);
      }
    }
  }
}
