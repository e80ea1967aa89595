package dev.fleetstream.history.explain;

import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.IndexedNotes;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.ObjectVersion;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The start of a chain: what changed, and what the predicates made of it. */
record ChangeSteps(FactQueries facts, ObjectCatalog catalog) {
  /** A decision bears its input's time, unless the broker's clock has stepped back. */
  private static final long CLOCK_SLACK_MILLIS = 1_000;

  /** How far one watch may lag behind another. */
  private static final long LAG_MILLIS = 60_000;

  private static final int NEARBY = 100;

  /** The version or report that a record brought, whichever watch was first with it. */
  Optional<Fact> at(RecordPosition position, long object) {
    return facts
        .at(position, object)
        .flatMap(
            fact ->
                switch (fact.type()) {
                  case Version, Reachability -> Optional.of(fact);
                  case RepeatedVersion ->
                      facts.latest(fact.subject(), FactType.Version, fact.time(), NEARBY).stream()
                          .filter(version -> version.key().equals(fact.key()))
                          .findFirst();
                  default -> Optional.empty();
                });
  }

  ExplanationStep change(Fact fact) {
    if (fact.type() == FactType.Reachability) {
      IndexedNote indexed = fact.as(IndexedNote.class);
      return ExplanationStep.of(
          ExplanationStep.Type.Change, indexed.code(), fact.instant(), indexed.message());
    }
    IndexedObject object = catalog.get(fact.subject().object());
    ObjectVersion version = fact.as(ObjectVersion.class);
    String name = object.describe();
    String rest =
        (object.isOnHub() ? " on the hub" : "")
            + (version.changedBy() == null ? "" : " by " + version.changedBy());
    String words =
        switch (version.verb()) {
          case Created -> name + " was created" + rest;
          case Changed -> name + " was changed" + rest;
          case StatusChanged -> "the status of " + name + " was changed" + rest;
          case Deleted -> name + " was deleted" + rest;
          case Seen -> name + " was first seen" + rest;
          case Vanished -> name + " was deleted, or left the watch, while nobody watched";
        };
    return ExplanationStep.of(
            ExplanationStep.Type.Change, version.verb().name(), fact.instant(), words)
        .about(object, version.changedBy(), version.diff());
  }

  /**
   * For a member's change. Empty if it has not been decided on, or no plugin watches the object.
   */
  List<ExplanationStep> predicateSteps(Fact version) {
    return notes(version).stream()
        .filter(indexed -> !indexed.is(Finding.Observed))
        .map(
            indexed ->
                ExplanationStep.of(
                        ExplanationStep.Type.Predicate,
                        indexed.code(),
                        version.instant(),
                        words(indexed))
                    .stoppingIf(indexed.is(Finding.Filtered) || indexed.is(Finding.Ignored)))
        .distinct()
        .toList();
  }

  /** All that was concluded of a member's change, through any watch. */
  List<IndexedNote> notes(Fact version) {
    Subject subject = version.subject();
    Stream<Fact> repeats =
        facts
            .between(
                subject,
                FactType.RepeatedVersion,
                version.time(),
                version.time() + LAG_MILLIS,
                NEARBY)
            .stream()
            .filter(repeat -> repeat.key().equals(version.key()));
    List<IndexedNote> remarks =
        Stream.concat(Stream.of(version), repeats)
            .flatMap(
                seen ->
                    facts
                        .keyed(
                            subject,
                            FactType.Evaluation,
                            seen.position().key(),
                            seen.time() - CLOCK_SLACK_MILLIS,
                            seen.time() + LAG_MILLIS)
                        .stream())
            .flatMap(verdict -> finalNotes(verdict).stream())
            .toList();
    // A list that follows a restart repeats what is known, and is filtered for that alone.
    List<IndexedNote> telling =
        remarks.stream()
            .filter(indexed -> !indexed.message().equals(Phrases.KNOWN_VERSION))
            .toList();
    return telling.isEmpty() ? remarks : telling;
  }

  /** A change that arrives while a command is in flight is judged at its outcome. */
  private List<IndexedNote> finalNotes(Fact verdict) {
    List<IndexedNote> remarks = verdict.as(IndexedNotes.class).all();
    if (remarks.stream().noneMatch(indexed -> indexed.is(Finding.Deferred))) {
      return remarks;
    }
    return facts
        .between(verdict.subject(), FactType.Evaluation, verdict.time(), FactQueries.NOW, NEARBY)
        .stream()
        .filter(later -> later.id() > verdict.id())
        .map(later -> later.as(IndexedNotes.class).all())
        .filter(later -> later.stream().noneMatch(indexed -> indexed.is(Finding.Deferred)))
        .findFirst()
        .orElse(remarks);
  }

  private static String words(IndexedNote indexed) {
    if (indexed.is(Finding.Drifted)) {
      return "it needs a write: " + indexed.message();
    }
    if (indexed.is(Finding.Deferred)) {
      return "it is " + indexed.message();
    }
    return indexed.plugin() != null && indexed.message().startsWith("hook ")
        ? "the plugin " + indexed.plugin() + ", " + indexed.message()
        : indexed.message();
  }
}
