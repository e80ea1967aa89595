package dev.fleetstream.history.explain;

import static java.util.Comparator.comparing;

import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Place;
import dev.fleetstream.history.index.Remark;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The chains that tell of one object at one time: its last write, and what has come to nothing
 * since.
 */
record ObjectChains(Facts facts, Catalog catalog, KnownObject object, long at) {
  /** The plugin that has the object, or else one that hooks it. */
  Optional<String> plugin() {
    return facts
        .last(subject(), Aspect.Audit, at)
        .or(() -> facts.obstacles(subject(), at).stream().findFirst())
        .map(fact -> fact.subject().plugin())
        .or(
            () ->
                facts
                    .last(subject(), Aspect.Progress, at)
                    .map(step -> step.as(Remark.class).plugin()))
        .or(
            () ->
                facts
                    .last(subject(), Aspect.Version, at)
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
  List<List<Link>> chains(@Nullable String plugin) {
    List<List<Link>> chains = new ArrayList<>();
    Fact write = facts.last(subject(), Aspect.Audit, at).orElse(null);
    if (write != null) {
      chains.add(new WriteLinks(facts, catalog).behind(write));
    }
    if (plugin != null) {
      Subject pair = Subject.of(object.cluster(), plugin);
      if (write == null
          || facts
              .last(pair, Aspect.Join, at)
              .filter(join -> join.time() > write.time())
              .isPresent()) {
        chains.add(new JoinLinks(facts, catalog).latest(pair, at));
      }
    }
    unanswered(write).forEach(change -> chains.add(aftermath(change)));
    progress().ifPresent(link -> chains.add(List.of(link)));
    return chains.stream()
        .filter(chain -> !chain.isEmpty())
        .sorted(comparing(ObjectChains::end))
        .toList();
  }

  /**
   * The last change of content since the write's cause, and the last of status if that is later.
   */
  private List<Fact> unanswered(@Nullable Fact write) {
    Optional<Fact> cause =
        Optional.ofNullable(write)
            .flatMap(
                fact ->
                    new ChangeLinks(facts, catalog)
                        .at(Place.of(facts.audit(fact).getCause()), object.id()));
    long since = write == null ? 0 : cause.map(Fact::time).orElse(write.time());
    Optional<Fact> content = facts.lastNotableVersion(object.id(), since, at);
    Optional<Fact> routine =
        facts
            .last(subject(), Aspect.Version, at)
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
    return new ChangeLinks(facts, catalog).verdicts(change).stream().anyMatch(Link::stopped);
  }

  private List<Link> aftermath(Fact change) {
    ChangeLinks changes = new ChangeLinks(facts, catalog);
    List<Link> links = new ArrayList<>(List.of(changes.change(change)));
    List<Link> verdicts = changes.verdicts(change);
    links.addAll(verdicts);
    if (changes.remarks(change).isEmpty()) {
      if (facts.last(subject(), Aspect.Verdict, at).isEmpty() && plugin().isEmpty()) {
        links.add(
            Link.of(
                    Link.Type.Predicate,
                    Finding.Ignored.name(),
                    change.instant(),
                    "no plugin has this object or hooks it, so it was only recorded")
                .stoppingIf(true));
      }
    } else if (verdicts.stream().noneMatch(Link::stopped)
        && facts
            .keyed(subject(), Aspect.Progress, Finding.Commanded.name(), change.time(), at)
            .isEmpty()) {
      boolean healthOnly =
          changes.remarks(change).stream()
              .anyMatch(
                  remark ->
                      remark.is(Finding.Passed) && remark.message().contains("predicate Health "));
      links.add(
          Link.of(
                  Link.Type.Command,
                  "None",
                  null,
                  healthOnly
                      ? "no write was needed: its health changed, and none of the fields that Fleetstream applied"
                      : "no command has followed")
              .stoppingIf(true));
    }
    return links;
  }

  /** What has been decided and has no audit record. */
  private Optional<Link> progress() {
    return facts
        .last(subject(), Aspect.Progress, at)
        .filter(step -> !step.key().equals(Finding.Settled.name()))
        .map(
            step -> {
              Remark remark = step.as(Remark.class);
              String words =
                  remark.is(Finding.Commanded)
                      ? "a command was sent, and has no outcome yet. " + remark.message()
                      : remark.is(Finding.Kept)
                          ? "no plugin wants it, and it stays: " + remark.message()
                          : "the plugin " + remark.plugin() + " let go of it";
              return Link.of(Link.Type.Command, remark.code(), step.instant(), words)
                  .stoppingIf(remark.is(Finding.Kept));
            });
  }

  private static boolean isOfStatus(Fact version) {
    return version.as(Version.class).verb() == Version.Verb.StatusChanged;
  }

  private static Instant end(List<Link> chain) {
    return chain.stream()
        .flatMap(link -> Stream.ofNullable(link.time()))
        .max(Comparator.naturalOrder())
        .orElse(Instant.EPOCH);
  }

  private Subject subject() {
    return Subject.of(object);
  }
}
