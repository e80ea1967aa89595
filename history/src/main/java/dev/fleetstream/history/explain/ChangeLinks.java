package dev.fleetstream.history.explain;

import dev.fleetstream.decide.core.Phrases;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Remarks;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.schemas.reason.Finding;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** The start of a chain: what changed, and what the predicates made of it. */
record ChangeLinks(Facts facts, Catalog catalog) {
  /** A decision bears its input's time, unless the broker's clock has stepped back. */
  private static final long CLOCK_SLACK_MILLIS = 1_000;

  /** How far one watch may lag behind another. */
  private static final long LAG_MILLIS = 60_000;

  private static final int NEARBY = 100;

  /** The version or report that a record brought, whichever watch was first with it. */
  Optional<Fact> at(Place place, long object) {
    return facts
        .at(place, object)
        .flatMap(
            fact ->
                switch (fact.aspect()) {
                  case Version, Contact -> Optional.of(fact);
                  case Repeat ->
                      facts.latest(fact.subject(), Aspect.Version, fact.time(), NEARBY).stream()
                          .filter(version -> version.key().equals(fact.key()))
                          .findFirst();
                  default -> Optional.empty();
                });
  }

  Link change(Fact fact) {
    if (fact.aspect() == Aspect.Contact) {
      Remark remark = fact.as(Remark.class);
      return Link.of(Link.Type.Change, remark.code(), fact.instant(), remark.message());
    }
    KnownObject object = catalog.get(fact.subject().object());
    Version version = fact.as(Version.class);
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
    return Link.of(Link.Type.Change, version.verb().name(), fact.instant(), words)
        .about(object, version.changedBy(), version.diff());
  }

  /**
   * For a member's change. Empty if it has not been decided on, or no plugin watches the object.
   */
  List<Link> verdicts(Fact version) {
    return remarks(version).stream()
        .filter(remark -> !remark.is(Finding.Observed))
        .map(
            remark ->
                Link.of(Link.Type.Predicate, remark.code(), version.instant(), words(remark))
                    .stoppingIf(remark.is(Finding.Filtered) || remark.is(Finding.Ignored)))
        .distinct()
        .toList();
  }

  /** All that was concluded of a member's change, through any watch. */
  List<Remark> remarks(Fact version) {
    Subject subject = version.subject();
    Stream<Fact> repeats =
        facts
            .between(subject, Aspect.Repeat, version.time(), version.time() + LAG_MILLIS, NEARBY)
            .stream()
            .filter(repeat -> repeat.key().equals(version.key()));
    List<Remark> remarks =
        Stream.concat(Stream.of(version), repeats)
            .flatMap(
                seen ->
                    facts
                        .keyed(
                            subject,
                            Aspect.Verdict,
                            seen.place().key(),
                            seen.time() - CLOCK_SLACK_MILLIS,
                            seen.time() + LAG_MILLIS)
                        .stream())
            .flatMap(verdict -> judged(verdict).stream())
            .toList();
    // A list that follows a restart repeats what is known, and is filtered for that alone.
    List<Remark> telling =
        remarks.stream().filter(remark -> !remark.message().equals(Phrases.KNOWN_VERSION)).toList();
    return telling.isEmpty() ? remarks : telling;
  }

  /** A change that arrives while a command is in flight is judged at its outcome. */
  private List<Remark> judged(Fact verdict) {
    List<Remark> remarks = verdict.as(Remarks.class).all();
    if (remarks.stream().noneMatch(remark -> remark.is(Finding.Deferred))) {
      return remarks;
    }
    return facts
        .between(verdict.subject(), Aspect.Verdict, verdict.time(), Facts.NOW, NEARBY)
        .stream()
        .filter(later -> later.id() > verdict.id())
        .map(later -> later.as(Remarks.class).all())
        .filter(later -> later.stream().noneMatch(remark -> remark.is(Finding.Deferred)))
        .findFirst()
        .orElse(remarks);
  }

  private static String words(Remark remark) {
    if (remark.is(Finding.Drifted)) {
      return "it needs a write: " + remark.message();
    }
    if (remark.is(Finding.Deferred)) {
      return "it is " + remark.message();
    }
    return remark.plugin() != null && remark.message().startsWith("hook ")
        ? "the plugin " + remark.plugin() + ", " + remark.message()
        : remark.message();
  }
}
