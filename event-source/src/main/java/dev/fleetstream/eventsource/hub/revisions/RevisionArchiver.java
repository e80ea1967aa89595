package dev.fleetstream.eventsource.hub.revisions;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.concurrent.CompletableFuture.completedFuture;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.avro.Edition;
import dev.fleetstream.avro.HubChange;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.SharedSecrets;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.eventsource.hub.context.HubContext;
import dev.fleetstream.eventsource.hub.context.HubEvents;
import dev.fleetstream.eventsource.hub.resources.ObservedResource;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import dev.fleetstream.schemas.revision.RevisionSpecs;
import dev.fleetstream.schemas.revision.RolloutRecord;
import dev.fleetstream.sources.content.ShareableSecrets;
import dev.fleetstream.sources.content.SourceContent;
import dev.fleetstream.sources.store.HubSecretStore;
import dev.fleetstream.sources.store.RestoredSecrets;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;
import java.util.stream.Collectors;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import tools.jackson.databind.JsonNode;

/**
 * Puts each revision's content on the hub before it is published, and publishes again the earlier
 * ones that clusters still need.
 */
public final class RevisionArchiver {
  private static final Logger LOG = LoggerFactory.getLogger(RevisionArchiver.class);

  /** What this term knows of one plugin, by the editions' hashes. */
  private static final class Known {
    final Set<String> stored = new HashSet<>();
    final Set<String> absent = new HashSet<>();
    final Map<String, Edition> sent = new HashMap<>();
    Set<String> listed = Set.of();
    String latest = "";
  }

  private final HubEvents events;
  private final HubContext context;
  private final SerialExecutor executor;
  private final Map<String, Known> plugins = new HashMap<>();

  public RevisionArchiver(HubEvents events, HubContext context) {
    this.events = events;
    this.context = context;
    this.executor = events.epoch().executor();
  }

  /**
   * Completes with why the change may not be used. Only a rollout cannot do without the hub's copy.
   */
  public CompletableFuture<Optional<String>> keep(
      ObservedResource resource,
      HubChange change,
      List<SourceContent.SealedChunk> pieces,
      List<String> calls) {
    if (change.getContent() == null
        || resource.object().at("/metadata/deletionTimestamp").isString()) {
      return completedFuture(Optional.empty());
    }
    String plugin = resource.name();
    Known known = known(plugin);
    JsonNode spec = Json.parse(requireNonNull(change.getJson())).path("spec");
    Edition edition = RevisionSpecs.of(change, spec);
    String hash = edition.getHash();
    known.latest = hash;
    if (known.stored.contains(hash)) {
      known.sent.put(hash, edition);
      return completedFuture(Optional.empty());
    }
    List<HubEvent> records =
        new ArrayList<>(pieces.stream().map(piece -> piece.event(plugin)).toList());
    records.add(
        HubEvent.newBuilder()
            .setEdition(
                Edition.newBuilder(edition).setSecrets(new SharedSecrets(calls, Map.of())).build())
            .build());
    return context
        .atShelf(
            store -> store.contains(plugin, hash) ? records : store.save(plugin, hash, records))
        .handleAsync(
            (kept, failure) -> {
              if (failure != null) {
                String why = "cannot keep the revision on the hub: " + Futures.message(failure);
                if (spec.has("rollout")) {
                  return Optional.of(why);
                }
                LOG.warn("plugin {}: {}", plugin, why);
              }
              known.stored.add(hash);
              known.sent.put(hash, edition);
              return Optional.empty();
            },
            executor);
  }

  /**
   * Sends the earlier editions that placement may lack, or whose Secrets have rotated. Completes
   * with whether the hub answered.
   */
  public CompletableFuture<Boolean> restore(
      ObservedResource resource, ShareableSecrets shareables) {
    String plugin = resource.name();
    Known known = known(plugin);
    JsonNode revisions = RolloutRecord.statusOf(resource.object()).path("revisions");
    dropUnlisted(
        plugin,
        known,
        revisions
            .valueStream()
            .map(revision -> Json.text(revision, "/hash"))
            .collect(Collectors.toSet()));
    String undo =
        resource.object().at("/metadata/annotations").path(WellKnownKeys.UNDO).asString("");
    List<String> needed =
        revisions
            .valueStream()
            .filter(
                revision ->
                    revision.path("needed").asBoolean(false)
                        || undo.endsWith(":" + revision.path("revision")))
            .map(revision -> Json.text(revision, "/hash"))
            .distinct()
            .filter(hash -> !known.absent.contains(hash))
            .toList();
    return executor
        .inSequence(needed, hash -> restore(plugin, known, hash, shareables))
        .handleAsync((done, failure) -> failure == null, executor);
  }

  public boolean callSecret(String plugin) {
    return known(plugin).sent.values().stream().anyMatch(edition -> !calls(edition).isEmpty());
  }

  /** What went with its definition may come back, and should find its renders. */
  public void forget(ObservedResource deleted) {
    plugins.remove(deleted.name());
    if (!deleted.definition().deleted()) {
      tidy(store -> store.removePlugins(deleted.name()::equals, secret -> false));
      tidy(store -> new ShardCleanup(store.hub()).clear(deleted.name()::equals, shard -> false));
    }
  }

  public void forgetAllBut(Set<String> present) {
    plugins.keySet().retainAll(present);
    if (!present.isEmpty()) {
      tidy(
          store -> {
            RestoredSecrets restored = RestoredSecrets.on(store.hub());
            store.removePlugins(plugin -> !present.contains(plugin), restored::isRecentlyRestored);
            ShardCleanup shards = new ShardCleanup(store.hub());
            shards.clear(plugin -> !present.contains(plugin), restored::isRecentlyRestored);
            shards.dropOwners();
          });
    }
  }

  /** A kept Secret has appeared. Returns the plugins that should look for their editions again. */
  public List<String> forgetAbsences() {
    List<String> lacking = new ArrayList<>();
    plugins.forEach(
        (plugin, known) -> {
          if (!known.absent.isEmpty()) {
            lacking.add(plugin);
            known.absent.clear();
          }
        });
    return lacking;
  }

  private CompletableFuture<?> restore(
      String plugin, Known known, String hash, ShareableSecrets shareables) {
    Edition sent = known.sent.get(hash);
    if (sent != null) {
      SharedSecrets secrets = shareables.forCalls(calls(sent));
      return hash.equals(known.latest)
              || calls(sent).isEmpty()
              || secrets == null
              || secrets.equals(sent.getSecrets())
          ? completedFuture(true)
          : send(
              known,
              List.of(HubEvent.newBuilder().setEdition(Edition.newBuilder(sent).build()).build()),
              shareables);
    }
    return context
        .atShelf(store -> store.read(plugin, hash))
        .thenComposeAsync(
            records -> {
              if (records.isEmpty()) {
                known.absent.add(hash);
                return completedFuture(true);
              }
              known.stored.add(hash);
              return send(known, records.get(), shareables).thenApply(done -> true);
            },
            executor);
  }

  private CompletableFuture<?> send(
      Known known, List<HubEvent> records, ShareableSecrets shareables) {
    Edition edition = requireNonNull(records.get(records.size() - 1).getEdition());
    List<String> calls = calls(edition);
    edition.setSecrets(shareables.problem(calls).isEmpty() ? shareables.forCalls(calls) : null);
    known.sent.put(
        edition.getHash(),
        Edition.newBuilder(edition)
            .setSecrets(
                requireNonNullElse(edition.getSecrets(), new SharedSecrets(calls, Map.of())))
            .build());
    return events.sendInOrder(edition.getPlugin(), records);
  }

  private void dropUnlisted(String plugin, Known known, Set<String> listed) {
    for (String hash : listed.isEmpty() ? Set.<String>of() : known.listed) {
      if (!listed.contains(hash) && !hash.equals(known.latest)) {
        known.stored.remove(hash);
        known.sent.remove(hash);
        tidy(store -> store.remove(plugin, hash));
      }
    }
    known.listed = listed;
  }

  private void tidy(Consumer<HubSecretStore> chore) {
    executor.when(
        context.atShelf(
            store -> {
              chore.accept(store);
              return true;
            }),
        done -> {},
        failure ->
            LOG.warn(
                "cannot remove old revisions and shards from the hub: {}",
                Futures.message(failure)));
  }

  private static List<String> calls(Edition edition) {
    return edition.getSecrets() == null ? List.of() : edition.getSecrets().getCalls();
  }

  private Known known(String plugin) {
    return plugins.computeIfAbsent(plugin, unused -> new Known());
  }
}
