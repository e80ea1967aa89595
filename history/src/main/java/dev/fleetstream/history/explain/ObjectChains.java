package dev.fleetstream.history.explain;

import static java.util.Comparator.comparing;

import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.ObjectVersion;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.ReconcileReason;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The chains of one object at one time: that of its last write, and those of later changes that
 * caused none.
 */
record ObjectChains(FactQueries facts, ObjectCatalog catalog, IndexedObject object, long at) {
  private static final String HEALTH_PREDICATE = "Health";

  /** The plugin that has the object, or else one that hooks it. */
  Optional<String> plugin() {
    return facts
        .last(subject(), FactType.Audit, at)
        .or(() -> facts.obstacles(subject(), at).stream().findFirst())
        .map(fact -> fact.subject().plugin())
        .or(
            () ->
                facts
                    .last(subject(), FactType.Progress, at)
                    .map(step -> step.as(IndexedNote.class).plugin()))
        .or(
            () ->
                facts
                    .last(subject(), FactType.Version, at)
                    .flatMap(facts::object)
                    .filter(Ownership::isOurs)
                    .map(
                        live ->
                            live.at("/metadata/annotations")
                                .path(WellKnownKeys.PLUGINS)
                                .asString("")
                                .split(",", -1)[0]))
        .filter(plugin -> !plugin.isEmpty());
  }

  /** The oldest first. */
  List<List<ExplanationStep>> chains(@Nullable String plugin) {
    List<List<ExplanationStep>> chains = new ArrayList<>();
    Fact write = facts.last(subject(), FactType.Audit, at).orElse(null);
    if (write != null) {
      chains.add(new WriteSteps(facts, catalog).chainTo(write));
    }
    if (plugin != null) {
      Subject pair = Subject.of(object.cluster(), plugin);
      if (write == null
          || facts
              .last(pair, FactType.Join, at)
              .filter(join -> join.time() > write.time())
              .isPresent()) {
        chains.add(new JoinSteps(facts, catalog).latest(pair, at));
      }
    }
    changesWithoutWrite(write).forEach(change -> chains.add(chainFrom(change)));
    progress().ifPresent(step -> chains.add(List.of(step)));
    return chains.stream()
        .filter(chain -> !chain.isEmpty())
        .sorted(comparing(ObjectChains::end))
        .toList();
  }

  /**
   * The last change of content since the write's cause, and the last of status if that is later.
   */
  private List<Fact> changesWithoutWrite(@Nullable Fact write) {
    Optional<Fact> cause =
        Optional.ofNullable(write)
            .flatMap(
                fact ->
                    new ChangeSteps(facts, catalog)
                        .at(RecordPosition.of(facts.audit(fact).getCause()), object.id()));
    long since = write == null ? 0 : cause.map(Fact::time).orElse(write.time());
    Optional<Fact> content = facts.lastNotableVersion(object.id(), since, at);
    Optional<Fact> routine =
        facts
            .last(subject(), FactType.Version, at)
            .filter(
                last ->
                    write == null
                        ? content.isEmpty() || isOfStatus(last)
                        : last.time() >= write.time() && isOfStatus(last));
    return Stream.concat(content.stream(), routine.stream())
        .filter(change -> cause.filter(known -> known.id() == change.id()).isEmpty())
        .filter(change -> write == null || change.time() >= write.time() || isStopped(change))
        .distinct()
        .toList();
  }

  private boolean isStopped(Fact change) {
    return new ChangeSteps(facts, catalog)
        .predicateSteps(change).stream().anyMatch(ExplanationStep::stopped);
  }

  private List<ExplanationStep> chainFrom(Fact change) {
    ChangeSteps changes = new ChangeSteps(facts, catalog);
    List<ExplanationStep> steps = new ArrayList<>(List.of(changes.change(change)));
    List<ExplanationStep> predicates = changes.predicateSteps(change);
    steps.addAll(predicates);
    if (changes.notes(change).isEmpty()) {
      if (facts.last(subject(), FactType.Evaluation, at).isEmpty() && plugin().isEmpty()) {
        steps.add(
            ExplanationStep.of(
                    ExplanationStep.Type.Predicate,
                    Finding.Ignored.name(),
                    change.instant(),
                    "no plugin has this object or hooks it, so it was only recorded")
                .stoppingIf(true));
      }
    } else if (predicates.stream().noneMatch(ExplanationStep::stopped)
        && facts
            .keyed(subject(), FactType.Progress, Finding.Commanded.name(), change.time(), at)
            .isEmpty()) {
      boolean healthOnly =
          changes.notes(change).stream()
              .anyMatch(
                  note ->
                      note.is(ReconcileReason.PredicatePassed)
                          && note.details().contains(HEALTH_PREDICATE));
      steps.add(
          ExplanationStep.of(
                  ExplanationStep.Type.Command,
                  "None",
                  null,
                  healthOnly
                      ? "no write was needed: its health changed, and none of the fields that Fleetstream applied"
                      : "no command has followed")
              .stoppingIf(true));
    }
    return steps;
  }

  /** The latest decision on the object that has no audit record, such as a command in flight. */
  private Optional<ExplanationStep> progress() {
    return facts
        .last(subject(), FactType.Progress, at)
        .filter(step -> !step.key().equals(Finding.Settled.name()))
        .map(
            step -> {
              IndexedNote note = step.as(IndexedNote.class);
              String text =
                  note.is(Finding.Commanded)
                      ? "a command was sent, and has no outcome yet. " + note.sentence()
                      : note.is(Finding.Kept)
                          ? "no plugin wants it, and it stays: " + note.sentence()
                          : "the plugin " + note.plugin() + " let go of it";
              return ExplanationStep.of(ExplanationStep.Type.Command, note, step.instant(), text)
                  .stoppingIf(note.is(Finding.Kept));
            });
  }

  private static boolean isOfStatus(Fact version) {
    return version.as(ObjectVersion.class).verb() == ObjectVersion.Verb.StatusChanged;
  }

  private static Instant end(List<ExplanationStep> chain) {
    return chain.stream()
        .flatMap(step -> Stream.ofNullable(step.time()))
        .max(Comparator.naturalOrder())
        .orElse(Instant.EPOCH);
  }

  private Subject subject() {
    return Subject.of(object);
  }
}
