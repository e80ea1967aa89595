package dev.fleetstream.history.explain;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Result;
import dev.fleetstream.history.fact.Difference;
import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.SourceTopic;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.schemas.reason.Finding;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The chain from a cause to one audit record. */
record WriteSteps(FactQueries facts, ObjectCatalog catalog) {
  private static final int RECENT = 20;

  List<ExplanationStep> chainTo(Fact fact) {
    AuditRecord audit = facts.audit(fact);
    Subject pair = Subject.of(audit.getCluster(), audit.getPlugin());
    RecordPosition cause = RecordPosition.of(audit.getCause());
    JoinSteps joins = new JoinSteps(facts, catalog);
    long commanded = audit.getCommandId() == null ? fact.time() : commandTime(fact);
    List<ExplanationStep> steps = new ArrayList<>();
    if (cause.source() == SourceTopic.HUB) {
      steps.addAll(joins.from(cause, pair, commanded));
    } else {
      ChangeSteps changes = new ChangeSteps(facts, catalog);
      changes
          .at(cause, fact.subject().object())
          .ifPresent(
              change -> {
                steps.add(changes.change(change));
                steps.addAll(
                    changes.predicateSteps(change).stream()
                        .filter(step -> !step.stopped())
                        .toList());
              });
      joins.currentJoin(pair, commanded).ifPresent(steps::add);
    }
    if (audit.getOutcome() == null || audit.getObject() == null) {
      boolean drift = audit.getAction() == Action.DriftDetected;
      steps.add(
          ExplanationStep.of(
                  ExplanationStep.Type.Outcome,
                  audit.getAction().name(),
                  audit.getTime(),
                  drift
                      ? "it was reported and left in place, for drift.mode or a pause: "
                          + audit.getReason()
                      : audit.getReason())
              .stoppingIf(drift));
    } else {
      IndexedObject object = catalog.get(fact.subject().object());
      String text =
          "Fleetstream sent a command to %s %s: %s"
              .formatted(
                  audit.getAction().name().toLowerCase(Locale.ROOT),
                  object.describe(),
                  audit.getReason());
      steps.add(
          ExplanationStep.of(
                  ExplanationStep.Type.Command,
                  audit.getAction().name(),
                  Instant.ofEpochMilli(commanded),
                  text)
              .about(object, null, List.of()));
      steps.add(
          outcome(audit, audit.getOutcome())
              .about(object, null, Difference.of(null, audit.getDiff())));
    }
    return steps;
  }

  /**
   * When the audited command was sent. The decision on its outcome may have sent the next command,
   * which is skipped.
   */
  private long commandTime(Fact audit) {
    return facts.latest(audit.subject(), FactType.Progress, audit.time(), RECENT).stream()
        .dropWhile(
            step -> step.time() == audit.time() && !step.key().equals(Finding.Settled.name()))
        .filter(step -> step.key().equals(Finding.Commanded.name()))
        .findFirst()
        .map(Fact::time)
        .orElse(audit.time());
  }

  private static ExplanationStep outcome(AuditRecord audit, Result result) {
    String text =
        switch (result) {
          case Created -> "the cluster created it";
          case Configured -> "the cluster changed it";
          case Deleted -> "the cluster deleted it";
          case Unchanged -> "it was as it should be already";
          case Superseded ->
              "it was not as the command expected, so it was left alone and judged again";
          case Failed -> "the command failed";
          case Unknown -> "the command ended in a way that this release does not know";
        };
    return ExplanationStep.of(
            ExplanationStep.Type.Outcome,
            result.name(),
            audit.getTime(),
            text + (audit.getError() == null ? "" : ": " + audit.getError()))
        .stoppingIf(result == Result.Failed);
  }
}
