package dev.fleetstream.eventsource.hub.plugins;

import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.secrets.KeySecret;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.hub.context.HubContext;
import dev.fleetstream.eventsource.hub.context.HubEvents;
import dev.fleetstream.eventsource.hub.resources.DefinitionState;
import dev.fleetstream.eventsource.hub.resources.KindPublisher;
import dev.fleetstream.eventsource.hub.resources.ObservedResource;
import dev.fleetstream.eventsource.hub.revisions.RevisionArchiver;
import dev.fleetstream.eventsource.hub.sources.HubSourceCache;
import dev.fleetstream.eventsource.hub.sources.RemoteSourcePoller;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.sources.content.HubSourceId;
import dev.fleetstream.sources.content.PreparedSpec;
import dev.fleetstream.sources.content.ShareableSecrets;
import dev.fleetstream.sources.content.SourceContent;
import dev.fleetstream.sources.store.HubSecretStore;
import dev.fleetstream.sources.store.SealingKeyUse;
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
public final class FleetPluginPublisher implements KindPublisher {
  private static final Logger LOG = LoggerFactory.getLogger(FleetPluginPublisher.class);
  private static final Duration RETRY = Duration.ofSeconds(2);
  private static final HubSourceId KEY =
      new HubSourceId(HubSourceId.Kind.Secret, WellKnownKeys.HUB_NAMESPACE, KeySecret.NAME);

  private record Published(
      ObservedResource resource, PreparedSpec spec, List<String> secretCalls, HubChange change) {
    Set<String> hashes() {
      return Stream.ofNullable(change.getContent())
          .flatMap(List::stream)
          .map(ContentPart::getHash)
          .collect(Collectors.toSet());
    }
  }

  private final SerialExecutor executor;
  private final HubEvents events;
  private final HubSourceCache sources;
  private final Sealing sealing;
  private final RemoteSourcePoller remotes;
  private final RevisionArchiver kept;
  private ShareableSecrets shareables = ShareableSecrets.UNKNOWN;
  private final Map<String, Published> published = new TreeMap<>();
  private final Set<String> outdated = new TreeSet<>();
  private CompletableFuture<?> lastTurn = completedFuture(true);
  private final Set<String> retrying = new HashSet<>();
  private boolean listing;
  private boolean retryDue;

  public FleetPluginPublisher(HubEvents events, HubSourceCache sources, HubContext context) {
    this.executor = events.epoch().executor();
    this.remotes = new RemoteSourcePoller(executor, context, this::remoteChanged);
    this.kept = new RevisionArchiver(events, context);
    this.events = events;
    this.sources = sources;
    this.sealing = context.sealing();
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
  public CompletableFuture<?> changed(ObservedResource resource) {
    return inTurn(
        () -> {
          Published last = published.get(resource.name());
          PreparedSpec spec = specOf(resource, last);
          return sources
              .load(spec.sourceIds())
              .thenComposeAsync(
                  loaded ->
                      publish(
                          resource,
                          spec,
                          resource.changedBy(last == null ? null : last.resource())),
                  executor);
        });
  }

  @Override
  public CompletableFuture<?> deleted(ObservedResource resource) {
    return inTurn(
        () -> {
          published.remove(resource.name());
          kept.forget(resource);
          dropUnusedSources();
          events.change(resource.change());
          return events.epoch().producer().whenWritable();
        });
  }

  @Override
  public void listed(String listId) {
    listing = false;
    published.values().removeIf(plugin -> !listId.equals(plugin.resource().listId()));
    var unused =
        inTurn(
            () -> {
              kept.forgetAllBut(Set.copyOf(published.keySet()));
              dropUnusedSources();
              return reread(id -> false);
            });
  }

  /** The version is empty for a deletion. */
  public CompletableFuture<?> sourceChanged(HubSourceId changed, String version) {
    return inTurn(
        () -> {
          if (changed.equals(KEY)) {
            return reloadKey().thenComposeAsync(done -> reread(id -> false), executor);
          }
          if (HubSecretStore.isFirstSegment(changed.name()) && !version.isEmpty()) {
            // A restore may bring a revision's content after its plugin.
            outdated.addAll(kept.forgetAbsences());
            return reread(changed::equals);
          }
          return sources.differs(changed, version)
              ? reread(changed::equals)
              : completedFuture(true);
        });
  }

  public CompletableFuture<?> sourcesListed(
      HubSourceId.Kind kind, Map<HubSourceId, String> versions) {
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
                  executor);
        });
  }

  public CompletableFuture<?> definitionDeleted(DefinitionState definition) {
    return inTurn(
        () ->
            executor.inSequence(
                published.values().stream()
                    .filter(
                        plugin ->
                            !listing
                                && plugin
                                    .resource()
                                    .object()
                                    .path("metadata")
                                    .has("deletionTimestamp"))
                    .filter(
                        plugin ->
                            plugin
                                .resource()
                                .definition()
                                .equals(new DefinitionState(definition.uid(), false)))
                    .toList(),
                plugin ->
                    publish(
                        new ObservedResource(plugin.resource().object(), definition, null),
                        plugin.spec(),
                        null)));
  }

  public CompletableFuture<?> shareablesChanged(ShareableSecrets now) {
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

  public ShareableSecrets shareables() {
    return shareables;
  }

  /**
   * Placement drops the chunks that no record has named when a plugin changes, so nothing may come
   * in between.
   */
  public void sendRender(String plugin, List<HubEvent> records) {
    var unused = inTurn(() -> events.sendInOrder(plugin, records));
  }

  /**
   * It tries until the hub answers, as a value that is sealed meanwhile might get another token.
   */
  private CompletableFuture<?> reloadKey() {
    boolean before = sealing.replacesLostKey();
    CompletableFuture<Boolean> done = new CompletableFuture<>();
    executor.when(
        sealing.reload(),
        read -> {
          if (sealing.replacesLostKey() != before) {
            outdated.addAll(published.keySet());
          }
          done.complete(true);
        },
        failure -> {
          LOG.warn("cannot read the sealing key again: {}", Futures.message(failure));
          executor.after(RETRY, () -> executor.when(reloadKey(), again -> done.complete(true)));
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

  private PreparedSpec specOf(ObservedResource resource, @Nullable Published last) {
    if (last != null
        && last.spec().generation().equals(PreparedSpec.generationOf(resource.object()))) {
      return last.spec();
    }
    PreparedSpec spec = PreparedSpec.of(resource.object(), sealing);
    // A source written just before its plugin may not have come through its own watch yet.
    doubt(Set.copyOf(spec.sourceIds()));
    // If it has changed, the other plugins that use it would take its event for old news.
    var unused = inTurn(() -> reread(id -> false));
    return spec;
  }

  private void doubt(Set<HubSourceId> ids) {
    ids.forEach(sources::markStale);
    published.forEach(
        (name, plugin) -> {
          if (plugin.spec().sourceIds().stream().anyMatch(ids::contains)) {
            outdated.add(name);
          }
        });
  }

  private CompletableFuture<?> reread(Predicate<HubSourceId> which) {
    doubt(sources.inUse().stream().filter(which).collect(Collectors.toSet()));
    return executor.inSequence(List.copyOf(outdated), this::republish);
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
        .thenComposeAsync(loaded -> publishIfDifferent(last), executor);
  }

  private CompletableFuture<?> publishIfDifferent(Published last) {
    PreparedSpec spec = last.spec();
    Map<String, String> before = last.change().getSourceVersions();
    SourceContent content = content(last.resource(), spec);
    HubChange now = HubChange.newBuilder(last.change()).build();
    describe(content, now);
    if (versions(spec, last.secretCalls()).equals(before)
        && (last.secretCalls().isEmpty()
            || shareables.known() == (last.change().getSecrets() != null))
        && now.equals(last.change())) {
      retryFailures(spec);
      return kept.restore(last.resource(), shareables)
          .thenAcceptAsync(whole -> retryUnless(whole, last.resource().name()), executor);
    }
    String changedBy =
        spec.sourceIds().stream()
            .filter(id -> !sources.version(id).equals(before.get(id.key())))
            .flatMap(id -> sources.changedBy(id).stream())
            .findFirst()
            .orElse(null);
    return publish(
        new ObservedResource(last.resource().object(), last.resource().definition(), null),
        spec,
        changedBy);
  }

  private CompletableFuture<?> publish(
      ObservedResource resource, PreparedSpec spec, @Nullable String changedBy) {
    HubChange change = resource.change();
    change.setJson(json(resource, spec));
    change.setChangedBy(changedBy);
    remotes.follow(resource.name(), spec.remotes());
    SourceContent content = content(resource, spec);
    Published last = published.get(resource.name());
    // The last good content stays in force, and its Secrets still rotate.
    List<String> calls =
        spec.content(sources::content, remotes::content) instanceof SourceContent.Loaded read
            ? spec.secretCalls(read)
            : last == null ? List.of() : last.secretCalls();
    change.setSourceVersions(versions(spec, calls));
    if (content instanceof SourceContent.Loaded
        || (!calls.isEmpty() && shareables.problem(calls).isEmpty())) {
      change.setSecrets(shareables.forCalls(calls));
    }
    if (content instanceof SourceContent.Loaded read && spec.seals(read)) {
      change.setKey(sealing.id());
    }
    describe(content, change);
    published.put(resource.name(), new Published(resource, spec, calls, change));
    outdated.remove(resource.name());
    if (last != null && !last.spec().sources().equals(spec.sources())) {
      dropUnusedSources();
    }
    retryFailures(spec);
    Set<String> sent =
        new HashSet<>(
            last != null && last.resource().uid().equals(resource.uid())
                ? last.hashes()
                : Set.of());
    List<SourceContent.SealedChunk> pieces =
        content instanceof SourceContent.Loaded read ? read.pieces() : List.of();
    return kept.restore(resource, shareables)
        .thenAcceptAsync(whole -> retryUnless(whole, resource.name()), executor)
        .thenComposeAsync(restored -> kept.keep(resource, change, pieces, calls), executor)
        .thenComposeAsync(
            refusal -> {
              refusal.ifPresent(why -> describe(new SourceContent.Unreadable(why), change));
              retryUnless(refusal.isEmpty(), resource.name());
              List<HubEvent> records = new ArrayList<>();
              pieces.stream()
                  .filter(piece -> refusal.isEmpty() && sent.add(piece.part().getHash()))
                  .forEach(piece -> records.add(piece.event(resource.name())));
              records.add(HubEvent.newBuilder().setChange(change).build());
              return events.sendInOrder(resource.name(), records);
            },
            executor);
  }

  private static void describe(SourceContent content, HubChange change) {
    change.setContentError(null);
    change.setFetching(false);
    if (content instanceof SourceContent.Unreadable unreadable) {
      SourceContent.Loaded.NOTHING.describeIn(change);
      change.setContent(null);
      change.setContentError(unreadable.message());
      change.setFetching(unreadable.fetching());
    } else {
      content.orThrow().describeIn(change);
    }
  }

  private void retryUnless(boolean succeeded, String plugin) {
    if (!succeeded && retrying.add(plugin)) {
      executor.after(
          RETRY,
          () -> {
            retrying.remove(plugin);
            remoteChanged(plugin);
          });
    }
  }

  private SourceContent content(ObservedResource resource, PreparedSpec spec) {
    Optional<String> otherKey = SealingKeyUse.mismatch(resource.object(), sealing);
    if (otherKey.isPresent()) {
      return new SourceContent.Unreadable(otherKey.get());
    }
    SourceContent content = spec.content(sources::content, remotes::content);
    return content instanceof SourceContent.Loaded read
        ? shareables
            .problem(spec.secretCalls(read))
            .<SourceContent>map(SourceContent.Unreadable::new)
            .orElse(content)
        : content;
  }

  private static String json(ObservedResource resource, PreparedSpec spec) {
    ObjectNode plugin = resource.trimmed();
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
      executor.after(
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
    lastTurn = lastTurn.thenComposeAsync(previous -> step.get(), executor);
    executor.when(lastTurn, done -> {});
    return lastTurn;
  }
}
