package dev.fleetstream.decide.placement;

import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.Release;
import dev.fleetstream.avro.state.Shipment;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.decide.render.ObjectPatterns;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.reason.Finding;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import java.util.function.ToIntFunction;
import java.util.stream.Collectors;
import tools.jackson.databind.JsonNode;

/** Keeps plugins' content, and sends each chunk once to each partition that needs it. */
final class Shipments {
  private final Fleet fleet;
  private final ToIntFunction<String> partitioner;

  Shipments(Fleet fleet, ToIntFunction<String> partitioner) {
    this.fleet = fleet;
    this.partitioner = partitioner;
  }

  void receive(Chunk chunk) {
    chunks(chunk.getPlugin()).put(chunk.getHash(), new Text(chunk.getObjects()));
    fleet.step.note(Finding.Observed, "content " + chunk.getHash(), null, chunk.getPlugin(), null);
  }

  boolean holdsAll(String plugin, List<ContentPart> content) {
    return new HashSet<>(chunks(plugin).ids()).containsAll(hashes(content));
  }

  void discardAllBut(String plugin, List<ContentPart> content) {
    Set<String> kept = hashes(content);
    Table<Text> chunks = chunks(plugin);
    chunks.ids().stream()
        .filter(hash -> !kept.contains(hash))
        .forEach(
            hash -> {
              chunks.remove(hash);
              List.of(true, false).forEach(template -> names(plugin).remove(hash + template));
            });
  }

  /** See {@link ObjectPatterns#namesIn}. They are kept, as each cluster of a rollout may ask. */
  JsonNode names(String plugin, ContentPart part) {
    return Json.parse(
        names(plugin)
            .getOrCreate(
                part.getHash() + part.getTemplate(),
                () ->
                    new Text(
                        Json.write(
                            ObjectPatterns.namesIn(
                                Json.parse(chunks(plugin).require(part.getHash()).getValue()),
                                part.getTemplate()))))
            .getValue());
  }

  /** The cluster's partition may lack some of what it was sent. */
  void forget(String plugin, String cluster) {
    shipments(plugin).remove("" + partitioner.applyAsInt(cluster));
  }

  /** Makes sure that the cluster's partition has this content before whatever is sent next. */
  void ship(String plugin, List<ContentPart> content, String cluster) {
    Shipment shipment =
        shipments(plugin)
            .getOrCreate(
                "" + partitioner.applyAsInt(cluster),
                () -> new Shipment(cluster, new ArrayList<>()));
    for (String hash : hashes(content)) {
      if (!shipment.getHashes().contains(hash)) {
        shipment.getHashes().add(hash);
        Chunk chunk = new Chunk(plugin, hash, chunks(plugin).require(hash).getValue());
        fleet.tell(cluster, ClusterEvent.newBuilder().setChunk(chunk));
        fleet.step.spend(10);
      }
    }
  }

  /** Call it only when no assignment names any other content. */
  void releaseAllBut(String plugin, List<ContentPart> content) {
    Set<String> kept = hashes(content);
    Table<Shipment> shipments = shipments(plugin);
    for (String partition : shipments.ids()) {
      Shipment shipment = shipments.require(partition);
      List<String> released =
          shipment.getHashes().stream().filter(hash -> !kept.contains(hash)).toList();
      if (!released.isEmpty()) {
        fleet.tell(
            shipment.getVia(), ClusterEvent.newBuilder().setRelease(new Release(plugin, released)));
        shipment.setHashes(
            new ArrayList<>(shipment.getHashes().stream().filter(kept::contains).toList()));
      }
      if (shipment.getHashes().isEmpty()) {
        shipments.remove(partition);
      }
    }
  }

  private Table<Text> chunks(String plugin) {
    return fleet.step.table("chunk", Text.class).under(plugin);
  }

  private Table<Shipment> shipments(String plugin) {
    return fleet.step.table("shipment", Shipment.class).under(plugin);
  }

  private static Set<String> hashes(List<ContentPart> content) {
    return content.stream()
        .map(ContentPart::getHash)
        .collect(Collectors.toCollection(LinkedHashSet::new));
  }

  private Table<Text> names(String plugin) {
    return fleet.step.table("chunk-names", Text.class).under(plugin);
  }
}
