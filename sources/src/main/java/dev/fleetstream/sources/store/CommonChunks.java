package dev.fleetstream.sources.store;

import static java.util.Objects.requireNonNull;

import com.google.common.cache.Cache;
import com.google.common.cache.CacheBuilder;
import com.google.common.collect.Sets;
import dev.fleetstream.access.secrets.Sealing;
import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.schemas.Limits;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.sources.content.Chunker;
import dev.fleetstream.sources.content.SourceContent;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * Stores once on the hub the objects that many clusters' renders have in common, as a "base". A
 * cluster's render names a base, and holds only what differs from it. Its methods block.
 */
public final class CommonChunks {
  /** Bases belong to no plugin, as a Helm release outlasts the renaming of its plugin. */
  private static final String NO_PLUGIN = "";

  /**
   * A render becomes a new base if it differs from every base by more than this, and by more than a
   * tenth of its size.
   */
  private static final int OWN_CHARS = 8 << 10;

  /**
   * A chunk of a cluster's render.
   *
   * @param base null if the chunk is the cluster's own
   * @param objects null if the chunk is a base's
   */
  public record Part(
      @Nullable String base,
      String hash,
      boolean crds,
      List<Integer> skipped,
      @Nullable String objects) {}

  /** Has each chunk's text, and the hashes of its objects, by the chunk's hash. */
  public record Base(String key, Map<String, String> chunks, Map<String, List<String>> objects) {
    static Base of(String key, List<HubEvent> records) {
      Base base = new Base(key, new LinkedHashMap<>(), new LinkedHashMap<>());
      for (HubEvent record : records) {
        Chunk chunk = requireNonNull(record.getChunk());
        base.chunks.put(chunk.getHash(), chunk.getObjects());
        base.objects.put(
            chunk.getHash(), Json.parse(chunk.getObjects()).valueStream().map(Sha256::of).toList());
      }
      return base;
    }

    Set<String> all() {
      return objects.values().stream().flatMap(List::stream).collect(Collectors.toSet());
    }
  }

  private final HubSecretStore store;
  private final Chunker chunker;
  private final Cache<String, Base> recent =
      CacheBuilder.newBuilder()
          .concurrencyLevel(1)
          .maximumWeight(Limits.PLUGIN_BYTES)
          .weigher(
              (String key, Base base) ->
                  base.chunks().values().stream().mapToInt(String::length).sum())
          .build();

  public CommonChunks(HubSecretStore store, Sealing sealing) {
    this.store = store;
    this.chunker = new Chunker(sealing, false);
  }

  /**
   * Splits a render into parts of a base and chunks of the cluster's own. Secrets never go into a
   * base.
   *
   * @param used gets the base, if there is one
   */
  public List<Part> split(
      String origin, List<ObjectNode> objects, boolean crds, Consumer<Base> used) {
    List<String> hashes = new ArrayList<>();
    Map<String, Integer> sizes = new HashMap<>();
    for (ObjectNode object : objects) {
      String text = Json.write(object);
      hashes.add(Sha256.of(text));
      if (!isSecret(object)) {
        sizes.put(hashes.get(hashes.size() - 1), text.length());
      }
    }
    int total = sizes.values().stream().mapToInt(Integer::intValue).sum();
    List<Part> parts = new ArrayList<>();
    Set<String> common = new HashSet<>();
    if (total > OWN_CHARS) {
      Base base = choose(origin, objects, sizes, crds ? 0 : Math.max(OWN_CHARS, total / 10));
      used.accept(base);
      common.addAll(base.all());
      base.objects()
          .forEach(
              (chunk, its) -> {
                List<Integer> skipped =
                    IntStream.range(0, its.size())
                        .filter(i -> !sizes.containsKey(its.get(i)))
                        .boxed()
                        .toList();
                if (skipped.size() < its.size()) {
                  parts.add(new Part(base.key(), chunk, crds, skipped, null));
                }
              });
    }
    List<ObjectNode> own =
        IntStream.range(0, objects.size())
            .filter(i -> !common.contains(hashes.get(i)))
            .mapToObj(objects::get)
            .toList();
    chunker
        .split(origin, own)
        .chunks()
        .forEach(
            chunk ->
                parts.add(
                    new Part(null, chunk.part().getHash(), crds, List.of(), chunk.objects())));
    return parts;
  }

  /** Empty if the hub has lost it. */
  public Optional<Base> find(String key) {
    return Optional.ofNullable(recent.getIfPresent(key))
        .or(
            () -> {
              Optional<Base> stored =
                  store.read(NO_PLUGIN, key).map(records -> Base.of(key, records));
              stored.ifPresent(base -> recent.put(key, base));
              return stored;
            });
  }

  public void save(Base base) {
    if (!store.contains(NO_PLUGIN, base.key())) {
      store.save(
          NO_PLUGIN,
          base.key(),
          base.chunks().entrySet().stream()
              .map(
                  chunk ->
                      HubEvent.newBuilder()
                          .setChunk(new Chunk(NO_PLUGIN, chunk.getKey(), chunk.getValue()))
                          .build())
              .toList());
    }
  }

  public void removeAllBut(Set<String> keys) {
    recent.asMap().keySet().retainAll(keys);
    store.removeAllBut(NO_PLUGIN, keys);
  }

  /** Synchronized, so that clusters which are rendered together choose the same base. */
  private synchronized Base choose(
      String origin, List<ObjectNode> objects, Map<String, Integer> sizes, int allowance) {
    ToIntFunction<Base> missingChars =
        base ->
            Sets.difference(sizes.keySet(), base.all()).stream()
                .mapToInt(hash -> requireNonNull(sizes.get(hash)))
                .sum();
    return recent.asMap().values().stream()
        .filter(base -> missingChars.applyAsInt(base) <= allowance)
        .min(Comparator.comparingInt(missingChars))
        .orElseGet(
            () -> {
              List<SourceContent.SealedChunk> chunks =
                  chunker
                      .split(origin, objects.stream().filter(object -> !isSecret(object)).toList())
                      .chunks();
              Base base =
                  Base.of(
                      Sha256.of(
                              chunks.stream()
                                  .map(chunk -> chunk.part().getHash())
                                  .collect(Collectors.joining()))
                          .substring(0, 24),
                      chunks.stream().map(chunk -> chunk.event(NO_PLUGIN)).toList());
              recent.put(base.key(), base);
              return base;
            });
  }

  private static boolean isSecret(ObjectNode object) {
    return Json.text(object, "/kind").equals("Secret");
  }
}
