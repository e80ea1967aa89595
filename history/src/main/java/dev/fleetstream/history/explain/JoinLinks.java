package dev.fleetstream.history.explain;

import static java.util.stream.Collectors.joining;

import dev.fleetstream.decide.core.Phrases;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Brief;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.Lookups;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The hub's half of a chain: a change of a spec, the join, and the render. */
record JoinLinks(Facts facts, Catalog catalog) {
  private static final int RECENT = 100;

  /** The latest that placement had concluded at a time. */
  List<Link> latest(Subject pair, long at) {
    Fact join = facts.last(pair, Aspect.Join, at).orElse(null);
    Fact brief = facts.last(pair, Aspect.Brief, at).orElse(null);
    if (brief != null && (join == null || join.time() <= brief.time())) {
      return briefed(brief, at);
    }
    if (join == null) {
      return List.of();
    }
    List<Link> links = new ArrayList<>();
    lastChangeOnHub(pair, join.time()).ifPresent(change -> links.add(changes().change(change)));
    links.add(join(join, join.instant()));
    return links;
  }

  /** From a hub record up to the render that a command was sent for. */
  List<Link> from(Place cause, Subject pair, long commanded) {
    long until = commanded;
    for (Fact brief : facts.latest(pair, Aspect.Brief, commanded, RECENT)) {
      if (brief.key().equals(cause.key())) {
        return briefed(brief, until);
      }
      until = brief.time() - 1;
    }
    List<Link> links = new ArrayList<>();
    changes()
        .at(cause, 0)
        .ifPresent(
            change -> {
              links.add(changes().change(change));
              String other = change.subject().plugin();
              if (!other.isEmpty() && !other.equals(pair.plugin())) {
                links.add(
                    Link.of(
                        Link.Type.Join,
                        "Shared",
                        null,
                        "the plugin %s shares an object with the plugin %s, or hooks it"
                            .formatted(other, pair.plugin())));
              }
            });
    standing(pair, commanded).ifPresent(links::add);
    return links;
  }

  /** Why the plugin is on the cluster, for a chain that starts on the member. */
  Optional<Link> standing(Subject pair, long at) {
    return facts.last(pair, Aspect.Join, at).map(join -> join(join, null));
  }

  private List<Link> briefed(Fact brief, long until) {
    Subject pair = brief.subject();
    List<Link> links = new ArrayList<>();
    changes()
        .at(brief.as(Brief.class).cause(), 0)
        .or(() -> lastChangeOnHub(pair, brief.time()))
        .ifPresent(change -> links.add(changes().change(change)));
    facts
        .last(pair, Aspect.Join, brief.time())
        .ifPresent(join -> links.add(join(join, join.instant())));
    links.addAll(lookups(brief));
    facts
        .last(pair, Aspect.Render, until)
        .filter(render -> render.time() >= brief.time())
        .ifPresent(render -> links.add(render(render)));
    return links;
  }

  private List<Link> lookups(Fact brief) {
    List<Fact> recent = facts.latest(brief.subject(), Aspect.Lookups, brief.time(), RECENT);
    return Stream.ofNullable(brief.as(Brief.class).releases())
        .flatMap(List::stream)
        .flatMap(release -> recent.stream().filter(fact -> fact.key().equals(release)).limit(1))
        .flatMap(
            fact ->
                fact.as(Lookups.class).reads().stream()
                    .map(
                        read ->
                            Link.of(
                                    Link.Type.Render,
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

  private Link join(Fact fact, @Nullable Instant time) {
    Remark remark = fact.as(Remark.class);
    Subject pair = fact.subject();
    String lead =
        remark.is(Finding.Assigned)
            ? " belongs on "
            : remark.is(Finding.NotSelected) ? " does not belong on " : " no longer belongs on ";
    String labels =
        remark.message().contains("labels do not satisfy")
            ? labels(pair.cluster(), fact.time())
            : "";
    return Link.of(
            Link.Type.Join,
            remark.code(),
            time,
            "the plugin "
                + pair.plugin()
                + lead
                + pair.cluster()
                + ": "
                + remark.message()
                + labels)
        .stoppingIf(remark.is(Finding.NotSelected) || remark.is(Finding.Held));
  }

  private static Link render(Fact fact) {
    Remark remark = fact.as(Remark.class);
    boolean refused = remark.is(Finding.Refused);
    return Link.of(
            Link.Type.Render,
            remark.code(),
            fact.instant(),
            refused
                ? "it cannot be rendered, so whatever was there stays: " + remark.message()
                : remark.message())
        .stoppingIf(refused || remark.is(Finding.Held));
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
        .flatMap(object -> facts.last(Subject.of(object), Aspect.Version, at));
  }

  private ChangeLinks changes() {
    return new ChangeLinks(facts, catalog);
  }
}
