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
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The hub's half of a chain: a change of a spec, the join, and the render. */
record JoinSteps(FactQueries facts, ObjectCatalog catalog) {
  private static final int RECENT = 100;

  /** The latest that placement had concluded at a time. */
  List<ExplanationStep> latest(Subject pair, long at) {
    Fact join = facts.last(pair, FactType.Join, at).orElse(null);
    Fact brief = facts.last(pair, FactType.Assignment, at).orElse(null);
    if (brief != null && (join == null || join.time() <= brief.time())) {
      return fromAssignment(brief, at);
    }
    if (join == null) {
      return List.of();
    }
    List<ExplanationStep> links = new ArrayList<>();
    lastChangeOnHub(pair, join.time()).ifPresent(change -> links.add(changes().change(change)));
    links.add(join(join, join.instant()));
    return links;
  }

  /** From a hub record up to the render that a command was sent for. */
  List<ExplanationStep> from(RecordPosition cause, Subject pair, long commanded) {
    long until = commanded;
    for (Fact brief : facts.latest(pair, FactType.Assignment, commanded, RECENT)) {
      if (brief.key().equals(cause.key())) {
        return fromAssignment(brief, until);
      }
      until = brief.time() - 1;
    }
    List<ExplanationStep> links = new ArrayList<>();
    changes()
        .at(cause, 0)
        .ifPresent(
            change -> {
              links.add(changes().change(change));
              String other = change.subject().plugin();
              if (!other.isEmpty() && !other.equals(pair.plugin())) {
                links.add(
                    ExplanationStep.of(
                        ExplanationStep.Type.Join,
                        "Shared",
                        null,
                        "the plugin %s shares an object with the plugin %s, or hooks it"
                            .formatted(other, pair.plugin())));
              }
            });
    currentJoin(pair, commanded).ifPresent(links::add);
    return links;
  }

  /** Why the plugin is on the cluster, for a chain that starts on the member. */
  Optional<ExplanationStep> currentJoin(Subject pair, long at) {
    return facts.last(pair, FactType.Join, at).map(join -> join(join, null));
  }

  private List<ExplanationStep> fromAssignment(Fact brief, long until) {
    Subject pair = brief.subject();
    List<ExplanationStep> links = new ArrayList<>();
    changes()
        .at(brief.as(IndexedAssignment.class).cause(), 0)
        .or(() -> lastChangeOnHub(pair, brief.time()))
        .ifPresent(change -> links.add(changes().change(change)));
    facts
        .last(pair, FactType.Join, brief.time())
        .ifPresent(join -> links.add(join(join, join.instant())));
    links.addAll(lookups(brief));
    facts
        .last(pair, FactType.Render, until)
        .filter(render -> render.time() >= brief.time())
        .ifPresent(render -> links.add(render(render)));
    return links;
  }

  private List<ExplanationStep> lookups(Fact brief) {
    List<Fact> recent = facts.latest(brief.subject(), FactType.HelmLookup, brief.time(), RECENT);
    return Stream.ofNullable(brief.as(IndexedAssignment.class).releases())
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
    IndexedNote indexed = fact.as(IndexedNote.class);
    Subject pair = fact.subject();
    String lead =
        indexed.is(Finding.Assigned)
            ? " belongs on "
            : indexed.is(Finding.NotSelected) ? " does not belong on " : " no longer belongs on ";
    String labels =
        indexed.message().contains("labels do not satisfy")
            ? labels(pair.cluster(), fact.time())
            : "";
    return ExplanationStep.of(
            ExplanationStep.Type.Join,
            indexed.code(),
            time,
            "the plugin "
                + pair.plugin()
                + lead
                + pair.cluster()
                + ": "
                + indexed.message()
                + labels)
        .stoppingIf(indexed.is(Finding.NotSelected) || indexed.is(Finding.Held));
  }

  private static ExplanationStep render(Fact fact) {
    IndexedNote indexed = fact.as(IndexedNote.class);
    boolean refused = indexed.is(Finding.Refused);
    return ExplanationStep.of(
            ExplanationStep.Type.Render,
            indexed.code(),
            fact.instant(),
            refused
                ? "it cannot be rendered, so whatever was there stays: " + indexed.message()
                : indexed.message())
        .stoppingIf(refused || indexed.is(Finding.Held));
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

  /** To either side of the join. */
  private Optional<Fact> lastChangeOnHub(Subject pair, long at) {
    return Stream.concat(
            lastChange(FleetKind.PLUGIN, pair.plugin(), at).stream(),
            lastChange(FleetKind.CLUSTER, pair.cluster(), at).stream())
        .max(Comparator.comparingLong(Fact::time));
  }

  private Optional<Fact> lastChange(FleetKind kind, String name, long at) {
    return catalog.find(kind, name).flatMap(object -> facts.lastNotableVersion(object.id(), 0, at));
  }

  /** Of one of the hub's resources. */
  Optional<Fact> version(FleetKind kind, String name, long at) {
    return catalog
        .find(kind, name)
        .flatMap(object -> facts.last(Subject.of(object), FactType.Version, at));
  }

  private ChangeSteps changes() {
    return new ChangeSteps(facts, catalog);
  }
}
