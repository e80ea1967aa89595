package dev.fleetstream.eventsource.hub;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.Futures;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.concurrent.CompletableFuture;
import java.util.function.Predicate;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.node.ObjectNode;

/**
 * Publishes FleetPlugins with their content, when they change and when one of their sources does.
 * Both causes take turns, so a plugin's records never overtake one another.
 */
final class Plugins implements KindPublisher {
  private static final Logger LOG = LoggerFactory.getLogger(Plugins.class);
  private static final Duration RETRY = Duration.ofSeconds(2);
  private static final SourceId KEY =
      new SourceId(SourceId.Kind.Secret, WellKnownKeys.HUB_NAMESPACE, KeySecret.NAME);

  private record Published(
      Sighting sighting, PreparedSpec spec, List<String> secretCalls, HubChange change) {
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
  private final Remotes remotes;
  private final KeptEditions kept;
  private Shareables shareables = Shareables.UNKNOWN;
  private final Map<String, Published> published = new TreeMap<>();
  private final Set<String> outdated = new TreeSet<>();
  private CompletableFuture<?> lastTurn = completedFuture(true);
  private final Set<String> retrying = new HashSet<>();
  private boolean listing;
  private boolean retryDue;

  Plugins(HubEvents events, Sources sources, Workshop workshop) {
    this.strand = events.term().strand();
    this.remotes = new Remotes(strand, workshop, this::remoteChanged);
    this.kept = new KeptEditions(events, workshop);
    this.events = events;
    this.sources = sources;
    this.sealing = workshop.sealing();
  }

  @Override
  public CompletableFuture<?> prepare() {
    return sealing.reload();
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
          kept.forget(sighting);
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
              kept.forgetAllBut(Set.copyOf(published.keySet()));
              dropUnusedSources();
              return reread(id -> false);
            });
  }

  /** The version is empty for a deletion. */
  CompletableFuture<?> sourceChanged(SourceId changed, String version) {
    return inTurn(
        () -> {
          if (changed.equals(KEY)) {
            return reloadKey().thenComposeAsync(done -> reread(id -> false), strand);
          }
          if (Shelf.isHead(changed.name()) && !version.isEmpty()) {
            // A restore may bring a revision's content after its plugin.
            outdated.addAll(kept.forgetAbsences());
            return reread(changed::equals);
          }
          return sources.differs(changed, version)
              ? reread(changed::equals)
              : completedFuture(true);
        });
  }

  CompletableFuture<?> sourcesListed(SourceId.Kind kind, Map<SourceId, String> versions) {
    return inTurn(
        () -> {
          outdated.addAll(kept.forgetAbsences());
          return reloadKey()
              .thenComposeAsync(
                  done ->
                      reread(
                          id ->
                              id.kind() == kind
                                  && sources.differs(id, versions.getOrDefault(id, ""))),
                  strand);
        });
  }

  CompletableFuture<?> definitionDeleted(Definition definition) {
    return inTurn(
        () ->
            strand.each(
                published.values().stream()
                    .filter(
                        plugin ->
                            !listing
                                && plugin
                                    .sighting()
                                    .object()
                                    .path("metadata")
                                    .has("deletionTimestamp"))
                    .filter(
                        plugin ->
                            plugin
                                .sighting()
                                .definition()
                                .equals(new Definition(definition.uid(), false)))
                    .toList(),
                plugin ->
                    publish(
                        new Sighting(plugin.sighting().object(), definition, null),
                        plugin.spec(),
                        null)));
  }

  CompletableFuture<?> shareablesChanged(Shareables now) {
    return inTurn(
        () -> {
          shareables = now;
          remotes.shareablesChanged(now);
          published.forEach(
              (name, plugin) -> {
                if (!plugin.secretCalls().isEmpty() || kept.callSecret(name)) {
                  outdated.add(name);
                }
              });
          return reread(id -> false);
        });
  }

  Shareables shareables() {
    return shareables;
  }

  /**
   * Placement drops the chunks that no record has named when a plugin changes, so nothing may come
   * in between.
   */
  void sendRender(String plugin, List<HubEvent> records) {
    var unused = inTurn(() -> events.sendInOrder(plugin, records));
  }

  /**
   * It tries until the hub answers, as a value that is sealed meanwhile might get another token.
   */
  private CompletableFuture<?> reloadKey() {
    boolean before = sealing.replacesLostKey();
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    strand.when(
        sealing.reload(),
        read -> {
          if (sealing.replacesLostKey() != before) {
            outdated.addAll(published.keySet());
          }
          done.complete(true);
        },
        failure -> {
          LOG.warn("cannot read the sealing key again: {}", Futures.message(failure));
          strand.after(RETRY, () -> strand.when(reloadKey(), again -> done.complete(true)));
        });
    return done;
  }

  private void remoteChanged(String plugin) {
    var unused =
        inTurn(
            () -> {
              outdated.add(plugin);
              return reread(id -> false);
            });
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
    Content content = content(last.sighting(), spec);
    HubChange now = HubChange.newBuilder(last.change()).build();
    describe(content, now);
    if (versions(spec, last.secretCalls()).equals(before)
        && (last.secretCalls().isEmpty()
            || shareables.known() == (last.change().getSecrets() != null))
        && now.equals(last.change())) {
      retryFailures(spec);
      return kept.restore(last.sighting(), shareables)
          .thenAcceptAsync(whole -> retryUnless(whole, last.sighting().name()), strand);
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
    remotes.follow(sighting.name(), spec.remotes());
    Content content = content(sighting, spec);
    Published last = published.get(sighting.name());
    // The last good content stays in force, and its Secrets still rotate.
    List<String> calls =
        spec.content(sources::content, remotes::content) instanceof Content.Read read
            ? spec.secretCalls(read)
            : last == null ? List.of() : last.secretCalls();
    change.setSourceVersions(versions(spec, calls));
    if (content instanceof Content.Read
        || (!calls.isEmpty() && shareables.problem(calls).isEmpty())) {
      change.setSecrets(shareables.answering(calls));
    }
    if (content instanceof Content.Read read && spec.seals(read)) {
      change.setKey(sealing.id());
    }
    describe(content, change);
    published.put(sighting.name(), new Published(sighting, spec, calls, change));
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
    List<Content.Piece> pieces = content instanceof Content.Read read ? read.pieces() : List.of();
    return kept.restore(sighting, shareables)
        .thenAcceptAsync(whole -> retryUnless(whole, sighting.name()), strand)
        .thenComposeAsync(restored -> kept.keep(sighting, change, pieces, calls), strand)
        .thenComposeAsync(
            refusal -> {
              refusal.ifPresent(why -> describe(new Content.Unreadable(why), change));
              retryUnless(refusal.isEmpty(), sighting.name());
              List<HubEvent> records = new ArrayList<>();
              pieces.stream()
                  .filter(piece -> refusal.isEmpty() && sent.add(piece.part().getHash()))
                  .forEach(piece -> records.add(piece.event(sighting.name())));
              records.add(HubEvent.newBuilder().setChange(change).build());
              return events.sendInOrder(sighting.name(), records);
            },
            strand);
  }

  private static void describe(Content content, HubChange change) {
    change.setContentError(null);
    change.setFetching(false);
    if (content instanceof Content.Unreadable unreadable) {
      Content.Read.NOTHING.describeIn(change);
      change.setContent(null);
      change.setContentError(unreadable.message());
      change.setFetching(unreadable.fetching());
    } else {
      content.orThrow().describeIn(change);
    }
  }

  private void retryUnless(boolean succeeded, String plugin) {
    if (!succeeded && retrying.add(plugin)) {
      strand.after(
          RETRY,
          () -> {
            retrying.remove(plugin);
            remoteChanged(plugin);
          });
    }
  }

  private Content content(Sighting sighting, PreparedSpec spec) {
    Optional<String> otherKey = KeySetup.mismatch(sighting.object(), sealing);
    if (otherKey.isPresent()) {
      return new Content.Unreadable(otherKey.get());
    }
    Content content = spec.content(sources::content, remotes::content);
    return content instanceof Content.Read read
        ? shareables
            .problem(spec.secretCalls(read))
            .<Content>map(Content.Unreadable::new)
            .orElse(content)
        : content;
  }

  private static String json(Sighting sighting, PreparedSpec spec) {
    ObjectNode plugin = sighting.trimmed();
    plugin.withObjectProperty("spec").remove(PreparedSpec.SEALED).setAll(spec.sealed());
    return Json.write(plugin);
  }

  private Map<String, String> versions(PreparedSpec spec, List<String> secretCalls) {
    Map<String, String> versions = shareables.versions(secretCalls);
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
    remotes.keepOnly(published.keySet());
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
