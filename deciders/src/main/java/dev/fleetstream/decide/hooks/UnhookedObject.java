package dev.fleetstream.decide.hooks;

import dev.fleetstream.decide.edits.Contribution;
import dev.fleetstream.decide.edits.Edits;
import dev.fleetstream.decide.edits.UndoAnnotation;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.node.ObjectNode;

/**
 * An object with all contributions taken out, ready for hooks to be laid over it.
 *
 * @param live the object as the cluster has it; null for a plugin's manifest
 * @param foreign no plugin owns it, so hooks write to it directly
 * @param layers what was taken out, in order
 */
public record UnhookedObject(
    ObjectNode base, @Nullable ObjectNode live, boolean foreign, List<Layer> layers) {
  /** A contribution, and how much of it was still there. */
  public record Layer(Contribution recorded, Edits.Undone undone) {
    String hook() {
      return recorded.hook();
    }
  }

  /**
   * Undoes all contributions, in reverse.
   *
   * @throws FleetstreamException if their record has been damaged
   */
  public static UnhookedObject ofLive(ObjectNode live, boolean foreign) {
    List<Contribution> recorded = UndoAnnotation.read(live);
    ObjectNode base = live.deepCopy();
    UndoAnnotation.write(base, List.of());
    List<Layer> layers = new ArrayList<>();
    for (int i = recorded.size() - 1; i >= 0; i--) {
      layers.add(0, new Layer(recorded.get(i), recorded.get(i).edits().undo(base, live)));
    }
    return new UnhookedObject(base, live, foreign, layers);
  }

  public static UnhookedObject ofManifest(ObjectNode manifest, List<Contribution> earlier) {
    return new UnhookedObject(
        manifest,
        null,
        false,
        earlier.stream()
            .map(each -> new Layer(each, new Edits.Undone(each.edits(), Edits.NONE, true)))
            .toList());
  }
}
