package dev.fleetstream.history.explain;

import dev.fleetstream.history.index.Difference;
import dev.fleetstream.history.index.KnownObject;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step of a causal chain.
 *
 * @param code says for programs what happened, such as "Filtered" or "Configured"
 * @param stopped the chain went no further because of this
 * @param time null for what held all along
 */
public record Link(
    Type type,
    String code,
    boolean stopped,
    @Nullable Instant time,
    String sentence,
    @Nullable KnownObject object,
    @Nullable String changedBy,
    List<Difference> diff) {
  /** In the order of a whole chain. Programs read these names, and should expect more. */
  public enum Type {
    /** Something changed on the hub or on the member. */
    Change,
    /** Whether a member's change matters. */
    Predicate,
    /** Whether the plugin belongs on the cluster. */
    Join,
    /** What the plugin comes to there. */
    Render,
    Command,
    Outcome,
    /** Where that leaves the plugin on the cluster. */
    State
  }

  /** Makes a sentence of a note's words. */
  static Link of(Type type, String code, @Nullable Instant time, String words) {
    return new Link(type, code, false, time, Sentences.of(words), null, null, List.of());
  }

  Link stoppingIf(boolean stops) {
    return new Link(type, code, stops, time, sentence, object, changedBy, diff);
  }

  Link showing(List<Difference> fields) {
    return new Link(type, code, stopped, time, sentence, object, changedBy, fields);
  }

  Link about(KnownObject subject, @Nullable String manager, List<Difference> changes) {
    return new Link(type, code, stopped, time, sentence, subject, manager, changes);
  }
}
