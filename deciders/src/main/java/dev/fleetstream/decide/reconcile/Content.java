package dev.fleetstream.decide.reconcile;

import dev.fleetstream.avro.Chunk;
import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.avro.Release;
import dev.fleetstream.avro.state.Text;
import dev.fleetstream.decide.core.Step;
import dev.fleetstream.decide.core.Table;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Phrases;
import java.util.List;

/** The chunks that placement has sent to this partition. All its clusters share them. */
final class Content {
  private final Step step;

  Content(Step step) {
    this.step = step;
  }

  void receive(Chunk chunk) {
    chunks(chunk.getPlugin()).put(chunk.getHash(), new Text(chunk.getObjects()));
    step.note(Finding.Observed, "content " + chunk.getHash(), null, chunk.getPlugin(), null);
  }

  void release(Release release) {
    release.getHashes().forEach(chunks(release.getPlugin())::remove);
    step.note(
        Finding.Released,
        Phrases.count(release.getHashes().size(), "chunk"),
        null,
        release.getPlugin(),
        null);
  }

  boolean holdsAll(String plugin, List<ContentPart> content) {
    return content.stream().allMatch(part -> chunks(plugin).get(part.getHash()) != null);
  }

  String read(String plugin, String hash) {
    return chunks(plugin).require(hash).getValue();
  }

  private Table<Text> chunks(String plugin) {
    return step.table("chunk", Text.class).under(plugin);
  }
}
