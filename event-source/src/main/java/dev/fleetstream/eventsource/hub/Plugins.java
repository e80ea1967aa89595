package dev.fleetstream.eventsource.hub;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.eventsource.watch.Outbox;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.json.Json;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Publishes FleetPlugins with their content, when they change and when one of their sources does.
 * Both causes take turns, so a plugin's records never overtake one another.
 */
final class Plugins implements KindPublisher {
  private static final Duration RETRY = Duration.ofSeconds(2);

  private record Published(Sighting sighting, PreparedSpec spec, HubChange change) {
    Set<String> hashes() {
      return Stream.ofNullable(change.getContent())
          .flatMap(List::stream)
          .map(ContentPart::getHash)
          .collect(Collectors.toSet());
    }
  }

  private final Strand strand;
  private final HubEvents events;
  private final Sources sources;
  private final Sealing sealing;
  private final Map<String, Published> published = new TreeMap<>();
  private final Set<String> outdated = new TreeSet<>();
  private CompletableFuture<?> lastTurn = completedFuture(true);
  private boolean listing;
  private boolean retryDue;

  Plugins(Strand strand, HubEvents events, Sources sources, Sealing sealing) {
    this.strand = strand;
    this.events = events;
    this.sources = sources;
    this.sealing = sealing;
  }

  @Override
  public void listing() {
    listing = true;
  }

  @Override
  public CompletableFuture<?> changed(Sighting sighting) {
    return inTurn(
        () -> {
          Published last = published.get(sighting.name());
          PreparedSpec spec = specOf(sighting, last);
          return sources
              .load(spec.sourceIds())
              .thenComposeAsync(
                  loaded ->
                      publish(
                          sighting,
                          spec,
                          sighting.changedBy(last == null ? null : last.sighting())),
                  strand);
        });
  }

  @Override
  public CompletableFuture<?> deleted(Sighting sighting) {
    return inTurn(
        () -> {
          published.remove(sighting.name());
          dropUnusedSources();
          events.change(sighting.change());
          return events.term().outbox().room();
        });
  }

  @Override
  public void listed(String listId) {
    listing = false;
    published.values().removeIf(plugin -> !listId.equals(plugin.sighting().listId()));
    var unused =
        inTurn(
            () -> {
              dropUnusedSources();
              return reread(id -> false);
            });
  }

  /** The version is empty for a deletion. */
  CompletableFuture<?> sourceChanged(SourceId changed, String version) {
    return inTurn(
        () -> sources.differs(changed, version) ? reread(changed::equals) : completedFuture(true));
  }

  CompletableFuture<?> sourcesListed(SourceId.Kind kind, Map<SourceId, String> versions) {
    return inTurn(
        () ->
            reread(id -> id.kind() == kind && sources.differs(id, versions.getOrDefault(id, ""))));
  }

  private PreparedSpec specOf(Sighting sighting, @Nullable Published last) {
    if (last != null
        && last.spec().generation().equals(PreparedSpec.generationOf(sighting.object()))) {
      return last.spec();
    }
    PreparedSpec spec = PreparedSpec.of(sighting.object(), sealing);
    // A source written just before its plugin may not have come through its own watch yet.
    doubt(Set.copyOf(spec.sourceIds()));
    // If it has changed, the other plugins that use it would take its event for old news.
    var unused = inTurn(() -> reread(id -> false));
    return spec;
  }

  private void doubt(Set<SourceId> ids) {
    ids.forEach(sources::doubt);
    published.forEach(
        (name, plugin) -> {
          if (plugin.spec().sourceIds().stream().anyMatch(ids::contains)) {
            outdated.add(name);
          }
        });
  }

  private CompletableFuture<?> reread(Predicate<SourceId> which) {
    doubt(sources.inUse().stream().filter(which).collect(Collectors.toSet()));
    return strand.each(List.copyOf(outdated), this::republish);
  }

  private CompletableFuture<?> republish(String name) {
    // A record amid a list's items could be about a plugin that is gone. The list's end catches up.
    if (listing) {
      return completedFuture(true);
    }
    outdated.remove(name);
    Published last = published.get(name);
    if (last == null) {
      return completedFuture(true);
    }
    return sources
        .load(last.spec().sourceIds())
        .thenComposeAsync(loaded -> publishIfDifferent(last), strand);
  }

  private CompletableFuture<?> publishIfDifferent(Published last) {
    PreparedSpec spec = last.spec();
    Map<String, String> before = last.change().getSourceVersions();
    String error =
        spec.content(sources) instanceof Content.Unreadable unreadable
            ? unreadable.message()
            : null;
    if (versions(spec).equals(before) && Objects.equals(error, last.change().getContentError())) {
      retryFailures(spec);
      return completedFuture(true);
    }
    String changedBy =
        spec.sourceIds().stream()
            .filter(id -> !sources.version(id).equals(before.get(id.key())))
            .flatMap(id -> sources.changedBy(id).stream())
            .findFirst()
            .orElse(null);
    return publish(
        new Sighting(last.sighting().object(), last.sighting().definition(), null),
        spec,
        changedBy);
  }

  private CompletableFuture<?> publish(
      Sighting sighting, PreparedSpec spec, @Nullable String changedBy) {
    HubChange change = sighting.change();
    change.setJson(json(sighting, spec));
    change.setChangedBy(changedBy);
    change.setSourceVersions(versions(spec));
    Content content = spec.content(sources);
    List<Content.Piece> pieces = content instanceof Content.Read read ? read.pieces() : List.of();
    if (content instanceof Content.Unreadable unreadable) {
      change.setContentError(unreadable.message());
    } else {
      change.setContent(pieces.stream().map(Content.Piece::part).toList());
    }
    Published last = published.put(sighting.name(), new Published(sighting, spec, change));
    outdated.remove(sighting.name());
    if (last != null && !last.spec().sources().equals(spec.sources())) {
      dropUnusedSources();
    }
    retryFailures(spec);
    Set<String> sent =
        new HashSet<>(
            last != null && last.sighting().uid().equals(sighting.uid())
                ? last.hashes()
                : Set.of());
    return send(pieces.stream().filter(piece -> sent.add(piece.part().getHash())).toList(), change);
  }

  private CompletableFuture<?> send(List<Content.Piece> pieces, HubChange change) {
    Outbox outbox = events.term().outbox();
    if (pieces.isEmpty()) {
      events.change(change);
      return outbox.room();
    }
    return strand
        .each(
            pieces,
            piece -> {
              events.chunk(new Chunk(change.getName(), piece.part().getHash(), piece.objects()));
              return outbox.room();
            })
        .thenComposeAsync(all -> outbox.confirmed(), strand)
        .thenRunAsync(() -> events.change(change), strand);
  }

  private static String json(Sighting sighting, PreparedSpec spec) {
    ObjectNode plugin = sighting.trimmed();
    plugin.withObjectProperty("spec").remove(PreparedSpec.SEALED).setAll(spec.sealed());
    return Json.write(plugin);
  }

  private Map<String, String> versions(PreparedSpec spec) {
    Map<String, String> versions = new TreeMap<>();
    spec.sourceIds().stream()
        .filter(id -> !sources.failed(id))
        .forEach(id -> versions.put(id.key(), sources.version(id)));
    return versions;
  }

  private void retryFailures(PreparedSpec spec) {
    if (!retryDue && spec.sourceIds().stream().anyMatch(sources::failed)) {
      retryDue = true;
      strand.after(
          RETRY,
          () -> {
            retryDue = false;
            var unused = inTurn(() -> reread(sources::failed));
          });
    }
  }

  private void dropUnusedSources() {
    sources.keepOnly(
        published.values().stream()
            .flatMap(plugin -> plugin.spec().sourceIds().stream())
            .collect(Collectors.toSet()));
  }

  /** No step is meant to fail, so one that does ends the term. */
  private CompletableFuture<?> inTurn(Supplier<CompletableFuture<?>> step) {
    lastTurn = lastTurn.thenComposeAsync(previous -> step.get(), strand);
    strand.when(lastTurn, done -> {});
    return lastTurn;
  }
}
