package dev.fleetstream.eventsource.hub;

import dev.fleetstream.access.ApiClient;
import dev.fleetstream.access.Futures;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.eventsource.watch.Strand;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.json.Json;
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
final class Sources {
  private static final Duration TIMEOUT = Duration.ofSeconds(10);

  private static final class Entry {
    /** Null if it is missing, or was never read. */
    @Nullable ObjectNode object;

    @Nullable String failure;
    @Nullable String changedBy;
    boolean stale = true;
    final Map<Boolean, Content> byTemplate = new HashMap<>();

    String version() {
      return versionOf(object);
    }
  }

  private final Strand strand;
  private final ApiClient hub;
  private final Sealing sealing;
  private final Map<SourceId, Entry> entries = new HashMap<>();

  Sources(Strand strand, ApiClient hub, Sealing sealing) {
    this.strand = strand;
    this.hub = hub.withTimeout(TIMEOUT);
    this.sealing = sealing;
  }

  /**
   * Fetches those that are new or stale. It does not fail: a failure becomes the source's content.
   */
  CompletableFuture<?> load(Collection<SourceId> ids) {
    return strand.each(ids.stream().filter(id -> entry(id).stale).toList(), this::fetch);
  }

  /** Makes the next load fetch it. */
  void doubt(SourceId id) {
    entry(id).stale = true;
  }

  /** Whether it is in use and was read at another version, where empty text stands for missing. */
  boolean differs(SourceId id, String version) {
    Entry entry = entries.get(id);
    return entry != null && !entry.version().equals(version);
  }

  Set<SourceId> inUse() {
    return Set.copyOf(entries.keySet());
  }

  void keepOnly(Set<SourceId> ids) {
    entries.keySet().retainAll(ids);
  }

  boolean failed(SourceId id) {
    return entry(id).failure != null;
  }

  String version(SourceId id) {
    return entry(id).version();
  }

  Optional<String> changedBy(SourceId id) {
    return Optional.ofNullable(entry(id).changedBy);
  }

  Content content(SourceId id, boolean template) {
    Entry entry = entry(id);
    ObjectNode object = entry.object;
    if (entry.failure != null) {
      return new Content.Unreadable(
          "cannot read %s on the hub: %s. Retrying.".formatted(id, entry.failure));
    }
    if (object == null) {
      return new Content.Unreadable(
          id + " does not exist on the hub; create it, or take it out of spec.sources");
    }
    return entry.byTemplate.computeIfAbsent(
        template,
        unused ->
            Content.attempt(
                () -> new SourceReader(id, new Chunker(sealing, template)).read(object)));
  }

  private CompletableFuture<?> fetch(SourceId id) {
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
            strand);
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

  private Entry entry(SourceId id) {
    return entries.computeIfAbsent(id, unused -> new Entry());
  }
}
