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
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The first steps of a chain: what changed, and whether the predicates passed it. */
record ChangeSteps(FactQueries facts, ObjectCatalog catalog) {
  /** A decision has its input's timestamp, unless the broker's clock has stepped back. */
  private static final long CLOCK_SLACK_MILLIS = 1_000;

  /** How far one watch may lag behind another. */
  private static final long LAG_MILLIS = 60_000;

  private static final int NEARBY = 100;

  /** The version or reachability report in a record. For a repeat, the version that it repeats. */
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
      IndexedNote note = fact.as(IndexedNote.class);
      return ExplanationStep.of(ExplanationStep.Type.Change, note, fact.instant(), note.sentence());
    }
    IndexedObject object = catalog.get(fact.subject().object());
    ObjectVersion version = fact.as(ObjectVersion.class);
    String name = object.describe();
    String rest =
        (object.isOnHub() ? " on the hub" : "")
            + (version.changedBy() == null ? "" : " by " + version.changedBy());
    String text =
        switch (version.verb()) {
          case Created -> name + " was created" + rest;
          case Changed -> name + " was changed" + rest;
          case StatusChanged -> "the status of " + name + " was changed" + rest;
          case Deleted -> name + " was deleted" + rest;
          case Seen -> name + " was first seen" + rest;
          case Vanished -> name + " was deleted, or left the watch, while nobody watched";
        };
    return ExplanationStep.of(
            ExplanationStep.Type.Change, version.verb().name(), fact.instant(), text)
        .about(object, version.changedBy(), version.diff());
  }

  /**
   * The predicates' results for a member's change. Empty if it is undecided, or no plugin watches
   * the object.
   */
  List<ExplanationStep> predicateSteps(Fact version) {
    return notes(version).stream()
        .filter(note -> !note.is(Finding.Observed))
        .map(
            note ->
                ExplanationStep.of(
                        ExplanationStep.Type.Predicate, note, version.instant(), text(note))
                    .stoppingIf(note.is(Finding.Filtered) || note.is(Finding.Ignored)))
        .distinct()
        .toList();
  }

  /** Reconcile's notes on a member's change, from every watch that reported it. */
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
    List<IndexedNote> notes =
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
            .flatMap(evaluation -> finalNotes(evaluation).stream())
            .toList();
    // A list after a restart repeats known versions. That these were filtered says nothing about
    // the change.
    List<IndexedNote> informative =
        notes.stream().filter(note -> !note.is(ReconcileReason.KnownVersion)).toList();
    return informative.isEmpty() ? notes : informative;
  }

  /**
   * A change that arrives while a command is in flight is deferred, and evaluated at its outcome.
   */
  private List<IndexedNote> finalNotes(Fact evaluation) {
    List<IndexedNote> notes = evaluation.as(IndexedNotes.class).all();
    if (notes.stream().noneMatch(note -> note.is(Finding.Deferred))) {
      return notes;
    }
    return facts
        .between(
            evaluation.subject(), FactType.Evaluation, evaluation.time(), FactQueries.NOW, NEARBY)
        .stream()
        .filter(later -> later.id() > evaluation.id())
        .map(later -> later.as(IndexedNotes.class).all())
        .filter(later -> later.stream().noneMatch(note -> note.is(Finding.Deferred)))
        .findFirst()
        .orElse(notes);
  }

  private static String text(IndexedNote note) {
    if (note.is(Finding.Drifted)) {
      return "it needs a write: " + note.sentence();
    }
    if (note.is(Finding.Deferred)) {
      return "it is " + note.sentence();
    }
    return note.is(ReconcileReason.HookTriggered) || note.is(ReconcileReason.HookSkipped)
        ? "the plugin " + note.plugin() + ", " + note.sentence()
        : note.sentence();
  }
}
