package dev.fleetstream.history.explain;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Result;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Difference;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Source;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.schemas.reason.Finding;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;

/** The whole chain behind one audit record. */
record WriteLinks(Facts facts, Catalog catalog) {
  private static final int RECENT = 20;

  List<Link> behind(Fact fact) {
    AuditRecord audit = facts.audit(fact);
    Subject pair = Subject.of(audit.getCluster(), audit.getPlugin());
    Place cause = Place.of(audit.getCause());
    JoinLinks joins = new JoinLinks(facts, catalog);
    long commanded = audit.getCommandId() == null ? fact.time() : commanded(fact);
    List<Link> links = new ArrayList<>();
    if (cause.source() == Source.HUB) {
      links.addAll(joins.from(cause, pair, commanded));
    } else {
      ChangeLinks changes = new ChangeLinks(facts, catalog);
      changes
          .at(cause, fact.subject().object())
          .ifPresent(
              change -> {
                links.add(changes.change(change));
                links.addAll(
                    changes.verdicts(change).stream()
                        .filter(verdict -> !verdict.stopped())
                        .toList());
              });
      joins.standing(pair, commanded).ifPresent(links::add);
    }
    if (audit.getOutcome() == null || audit.getObject() == null) {
      boolean drift = audit.getAction() == Action.DriftDetected;
      links.add(
          Link.of(
                  Link.Type.Outcome,
                  audit.getAction().name(),
                  audit.getTime(),
                  drift
                      ? "it was reported and left in place, for drift.mode or a pause: "
                          + audit.getReason()
                      : audit.getReason())
              .stoppingIf(drift));
    } else {
      KnownObject object = catalog.get(fact.subject().object());
      String words =
          "Fleetstream sent a command to %s %s: %s"
              .formatted(
                  audit.getAction().name().toLowerCase(Locale.ROOT),
                  object.describe(),
                  audit.getReason());
      links.add(
          Link.of(
                  Link.Type.Command,
                  audit.getAction().name(),
                  Instant.ofEpochMilli(commanded),
                  words)
              .about(object, null, List.of()));
      links.add(
          outcome(audit, audit.getOutcome())
              .about(object, null, Difference.of(null, audit.getDiff())));
    }
    return links;
  }

  /** The outcome's own step may have sent the next command, so this looks behind the settling. */
  private long commanded(Fact audit) {
    return facts.latest(audit.subject(), Aspect.Progress, audit.time(), RECENT).stream()
        .dropWhile(
            step -> step.time() == audit.time() && !step.key().equals(Finding.Settled.name()))
        .filter(step -> step.key().equals(Finding.Commanded.name()))
        .findFirst()
        .map(Fact::time)
        .orElse(audit.time());
  }

  private static Link outcome(AuditRecord audit, Result result) {
    String words =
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
    return Link.of(
            Link.Type.Outcome,
            result.name(),
            audit.getTime(),
            words + (audit.getError() == null ? "" : ": " + audit.getError()))
        .stoppingIf(result == Result.Failed);
  }
}
