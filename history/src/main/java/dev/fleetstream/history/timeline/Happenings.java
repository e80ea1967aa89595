package dev.fleetstream.history.timeline;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.history.chain.Verdict;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Difference;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Remarks;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.schemas.reason.Finding;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Turns the index's facts into a timeline's entries. */
record Happenings(Database database) {
  Happening load(Bookmark bookmark, long id) {
    Facts facts = new Facts(database);
    Fact fact = facts.select("WHERE id = ?", id).get(0);
    return switch (fact.aspect()) {
      case Audit -> audit(bookmark, facts.audit(fact));
      case Version -> change(bookmark, fact);
      case Contact -> remark(bookmark, Happening.Type.Notice, fact, null, fact.as(Remark.class));
      case Verdict ->
          remark(
              bookmark, Happening.Type.Decision, fact, object(fact), gist(fact.as(Remarks.class)));
      default ->
          remark(bookmark, Happening.Type.Decision, fact, object(fact), fact.as(Remark.class));
    };
  }

  private static Happening audit(Bookmark bookmark, AuditRecord audit) {
    return new Happening(
        bookmark,
        Happening.Type.Audit,
        audit.getCluster(),
        audit.getObject(),
        audit.getPlugin(),
        audit.getAction().name(),
        audit.getChangedBy(),
        audit.getReason(),
        Difference.of(null, audit.getDiff()),
        audit);
  }

  private Happening change(Bookmark bookmark, Fact fact) {
    Version version = fact.as(Version.class);
    return new Happening(
        bookmark,
        Happening.Type.Change,
        fact.subject().cluster(),
        object(fact),
        null,
        version.verb().name(),
        version.changedBy(),
        null,
        version.diff(),
        null);
  }

  private static Happening remark(
      Bookmark bookmark,
      Happening.Type type,
      Fact fact,
      @Nullable ObjectRef object,
      Remark remark) {
    return new Happening(
        bookmark,
        type,
        fact.subject().cluster(),
        object,
        remark.plugin(),
        remark.code(),
        null,
        remark.message(),
        List.of(),
        null);
  }

  private static Remark gist(Remarks verdict) {
    return Stream.of(Finding.Drifted, Finding.Passed)
        .flatMap(finding -> verdict.all().stream().filter(remark -> remark.is(finding)))
        .findFirst()
        .orElseThrow();
  }

  private @Nullable ObjectRef object(Fact fact) {
    long id = fact.subject().object();
    return id == 0 ? null : new Catalog(database).get(id).ref();
  }
}
