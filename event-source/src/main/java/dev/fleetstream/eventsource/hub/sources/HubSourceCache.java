package dev.fleetstream.eventsource.hub.sources;

import dev.fleetstream.access.api.Futures;
import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.concurrent.SerialExecutor;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.content.Chunker;
import dev.fleetstream.sources.content.HubSourceId;
import dev.fleetstream.sources.content.HubSourceReader;
import dev.fleetstream.sources.content.SourceContent;
import java.time.Duration;
import java.util.Collection;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/** The hub objects that plugins name as sources, each fetched and parsed once for each version. */
public final class HubSourceCache {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final class Entry {
    /** Null if it is missing, or was never read. */
    @Nullable ObjectNode object;

    @Nullable String failure;
    @Nullable String changedBy;
    boolean stale = true;
    final Map<Boolean, SourceContent> byTemplate = new HashMap<>();

    String version() {
      return versionOf(object);
    }
  }

  private final SerialExecutor executor;
  private final ApiClient hub;
  private final Sealing sealing;
  private final Map<HubSourceId, Entry> entries = new HashMap<>();

  public HubSourceCache(SerialExecutor executor, ApiClient hub, Sealing sealing) {
    this.executor = executor;
    this.hub = hub.withTimeout(TIMEOUT);
    this.sealing = sealing;
  }

  /**
   * Fetches those that are new or stale. It does not fail: a failure becomes the source's content.
   */
  public CompletableFuture<?> load(Collection<HubSourceId> ids) {
    return executor.inSequence(ids.stream().filter(id -> entry(id).stale).toList(), this::fetch);
  }

  /** Makes the next load fetch it. */
  public void markStale(HubSourceId id) {
    entry(id).stale = true;
  }

  /**
   * Whether the source is in use and was read at another version. An empty version stands for a
   * missing object.
   */
  public boolean differs(HubSourceId id, String version) {
    Entry entry = entries.get(id);
    return entry != null && !entry.version().equals(version);
  }

  public Set<HubSourceId> inUse() {
    return Set.copyOf(entries.keySet());
  }

  public void keepOnly(Set<HubSourceId> ids) {
    entries.keySet().retainAll(ids);
  }

  public boolean failed(HubSourceId id) {
    return entry(id).failure != null;
  }

  public String version(HubSourceId id) {
    return entry(id).version();
  }

  public Optional<String> changedBy(HubSourceId id) {
    return Optional.ofNullable(entry(id).changedBy);
  }

  public SourceContent content(HubSourceId id, boolean template) {
    Entry entry = entry(id);
    ObjectNode object = entry.object;
    if (entry.failure != null) {
      return new SourceContent.Unreadable(
          "cannot read %s on the hub: %s. Retrying.".formatted(id, entry.failure));
    }
    if (object == null) {
      return new SourceContent.Unreadable(
          id + " does not exist on the hub; create it, or take it out of spec.sources");
    }
    return entry.byTemplate.computeIfAbsent(
        template,
        unused ->
            SourceContent.attempt(
                () -> new HubSourceReader(id, new Chunker(sealing, template)).read(object)));
  }

  private CompletableFuture<?> fetch(HubSourceId id) {
    Entry entry = entry(id);
    return hub.find(id.path())
        .handleAsync(
            (found, failure) -> {
              entry.stale = false;
              entry.failure = failure == null ? null : Futures.message(failure);
              if (failure == null) {
                update(entry, found.orElse(null));
              }
              return entry;
            },
            executor);
  }

  private static void update(Entry entry, @Nullable ObjectNode object) {
    if (!versionOf(object).equals(entry.version())) {
      entry.changedBy =
          object == null ? null : Ownership.changedBy(entry.object, object).orElse(null);
      entry.object = object;
      entry.byTemplate.clear();
    }
  }

  private static String versionOf(@Nullable ObjectNode object) {
    return object == null ? "" : Json.text(object, "/metadata/resourceVersion");
  }

  private Entry entry(HubSourceId id) {
    return entries.computeIfAbsent(id, unused -> new Entry());
  }
}
