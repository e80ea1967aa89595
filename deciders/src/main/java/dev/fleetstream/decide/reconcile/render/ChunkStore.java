package dev.fleetstream.decide.reconcile.render;

import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.Release;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.reconcile.state.tables.ClusterTables;
import dev.fleetstream.decide.store.ValueTable;
import dev.fleetstream.schemas.reason.CommonReason;
import dev.fleetstream.schemas.reason.Phrases;
import dev.fleetstream.schemas.reason.ReconcileReason;
import java.util.List;

/**
 * The chunks of plugins' content that placement has sent to this partition. All its clusters share
 * them.
 */
public final class ChunkStore {
  private final Step step;

  public ChunkStore(Step step) {
    this.step = step;
  }

  public void receive(Chunk chunk) {
    chunks(chunk.getPlugin()).put(chunk.getHash(), new Text(chunk.getObjects()));
    step.note(CommonReason.ChunkReceived.with(chunk.getHash()), null, chunk.getPlugin(), null);
  }

  public void delete(Release obsolete) {
    obsolete.getHashes().forEach(chunks(obsolete.getPlugin())::remove);
    step.note(
        ReconcileReason.ChunksDeleted.with(Phrases.count(obsolete.getHashes().size(), "chunk")),
        null,
        obsolete.getPlugin(),
        null);
  }

  boolean holdsAll(String plugin, List<ContentPart> content) {
    return content.stream().allMatch(part -> chunks(plugin).get(part.getHash()) != null);
  }

  String read(String plugin, String hash) {
    return chunks(plugin).require(hash).getValue();
  }

  private ValueTable<Text> chunks(String plugin) {
    return new ValueTable<>(step.table(ClusterTables.CHUNKS, Text.class).under(plugin));
  }
}
