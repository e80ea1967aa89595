package dev.fleetstream.history.explain;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.HelmLookups;
import dev.fleetstream.history.fact.IndexedAssignment;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The steps of a chain that start on the hub: a change of a spec, the join, and the render. */
record JoinSteps(FactQueries facts, ObjectCatalog catalog) {
  private static final int RECENT = 100;

  /** Placement's latest result for a plugin on a cluster, as of a time. */
  List<ExplanationStep> latest(Subject pair, long at) {
    Fact join = facts.last(pair, FactType.Join, at).orElse(null);
    Fact assignment = facts.last(pair, FactType.Assignment, at).orElse(null);
    if (assignment != null && (join == null || join.time() <= assignment.time())) {
      return fromAssignment(assignment, at);
    }
    if (join == null) {
      return List.of();
    }
    List<ExplanationStep> steps = new ArrayList<>();
    lastChangeOnHub(pair, join.time()).ifPresent(change -> steps.add(changes().change(change)));
    steps.add(join(join, join.instant()));
    return steps;
  }

  /** The steps from a hub record to the render for which a command was sent. */
  List<ExplanationStep> from(RecordPosition cause, Subject pair, long commanded) {
    long until = commanded;
    for (Fact assignment : facts.latest(pair, FactType.Assignment, commanded, RECENT)) {
      if (assignment.key().equals(cause.key())) {
        return fromAssignment(assignment, until);
      }
      until = assignment.time() - 1;
    }
    List<ExplanationStep> steps = new ArrayList<>();
    changes()
        .at(cause, 0)
        .ifPresent(
            change -> {
              steps.add(changes().change(change));
              String other = change.subject().plugin();
              if (!other.isEmpty() && !other.equals(pair.plugin())) {
                steps.add(
                    ExplanationStep.of(
                        ExplanationStep.Type.Join,
                        "Shared",
                        null,
                        "the plugin %s shares an object with the plugin %s, or hooks it"
                            .formatted(other, pair.plugin())));
              }
            });
    currentJoin(pair, commanded).ifPresent(steps::add);
    return steps;
  }

  /** Why the plugin is on the cluster, for a chain that starts on the member. */
  Optional<ExplanationStep> currentJoin(Subject pair, long at) {
    return facts.last(pair, FactType.Join, at).map(join -> join(join, null));
  }

  private List<ExplanationStep> fromAssignment(Fact assignment, long until) {
    Subject pair = assignment.subject();
    List<ExplanationStep> steps = new ArrayList<>();
    changes()
        .at(assignment.as(IndexedAssignment.class).cause(), 0)
        .or(() -> lastChangeOnHub(pair, assignment.time()))
        .ifPresent(change -> steps.add(changes().change(change)));
    facts
        .last(pair, FactType.Join, assignment.time())
        .ifPresent(join -> steps.add(join(join, join.instant())));
    steps.addAll(lookups(assignment));
    facts
        .last(pair, FactType.Render, until)
        .filter(render -> render.time() >= assignment.time())
        .ifPresent(render -> steps.add(render(render)));
    return steps;
  }

  private List<ExplanationStep> lookups(Fact assignment) {
    List<Fact> recent =
        facts.latest(assignment.subject(), FactType.HelmLookup, assignment.time(), RECENT);
    return Stream.ofNullable(assignment.as(IndexedAssignment.class).releases())
        .flatMap(List::stream)
        .flatMap(release -> recent.stream().filter(fact -> fact.key().equals(release)).limit(1))
        .flatMap(
            fact ->
                fact.as(HelmLookups.class).reads().stream()
                    .map(
                        read ->
                            ExplanationStep.of(
                                    ExplanationStep.Type.Render,
                                    "Lookup",
                                    fact.instant(),
                                    "the chart looked up %s and found %s"
                                        .formatted(
                                            read.path(),
                                            read.count() == 0
                                                ? "nothing"
                                                : Phrases.count(read.count(), "object")))
                                .showing(read.fields())))
        .toList();
  }

  private ExplanationStep join(Fact fact, @Nullable Instant time) {
    IndexedNote note = fact.as(IndexedNote.class);
    Subject pair = fact.subject();
    String verb =
        note.is(Finding.Assigned)
            ? " belongs on "
            : note.is(Finding.NotSelected) ? " does not belong on " : " no longer belongs on ";
    String labels =
        PlacementReason.LabelsDoNotMatch.explains(note.reason(), note.details())
            ? labels(pair.cluster(), fact.time())
            : "";
    return ExplanationStep.of(
            ExplanationStep.Type.Join,
            note,
            time,
            "the plugin " + pair.plugin() + verb + pair.cluster() + ": " + note.sentence() + labels)
        .stoppingIf(note.is(Finding.NotSelected) || note.is(Finding.Held));
  }

  private static ExplanationStep render(Fact fact) {
    IndexedNote note = fact.as(IndexedNote.class);
    boolean refused = note.is(Finding.Refused);
    return ExplanationStep.of(
            ExplanationStep.Type.Render,
            note,
            fact.instant(),
            refused
                ? "it cannot be rendered, so whatever was there stays: " + note.sentence()
                : note.sentence())
        .stoppingIf(refused || note.is(Finding.Held));
  }

  private String labels(String cluster, long at) {
    return version(FleetKind.CLUSTER, cluster, at)
        .flatMap(facts::object)
        .map(object -> Json.strings(object.at("/metadata/labels")))
        .map(
            labels ->
                labels.isEmpty()
                    ? ". The cluster has no labels"
                    : labels.entrySet().stream()
                        .map(label -> label.getKey() + "=" + label.getValue())
                        .collect(joining(", ", ". The cluster has ", "")))
        .orElse("");
  }

  /** The latest change of the FleetPlugin or the FleetCluster. */
  private Optional<Fact> lastChangeOnHub(Subject pair, long at) {
    return Stream.concat(
            lastChange(FleetKind.PLUGIN, pair.plugin(), at).stream(),
            lastChange(FleetKind.CLUSTER, pair.cluster(), at).stream())
        .max(Comparator.comparingLong(Fact::time));
  }

  private Optional<Fact> lastChange(FleetKind kind, String name, long at) {
    return catalog.find(kind, name).flatMap(object -> facts.lastNotableVersion(object.id(), 0, at));
  }

  /** The version of a FleetPlugin or FleetCluster at a time. */
  Optional<Fact> version(FleetKind kind, String name, long at) {
    return catalog
        .find(kind, name)
        .flatMap(object -> facts.last(Subject.of(object), FactType.Version, at));
  }

  private ChangeSteps changes() {
    return new ChangeSteps(facts, catalog);
  }
}
