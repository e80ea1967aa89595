package dev.fleetstream.history.explain;

import dev.fleetstream.history.fact.Difference;
import dev.fleetstream.history.fact.IndexedObject;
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
public record ExplanationStep(
    Type type,
    String code,
    boolean stopped,
    @Nullable Instant time,
    String sentence,
    @Nullable IndexedObject object,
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
  static ExplanationStep of(Type type, String code, @Nullable Instant time, String words) {
    return new ExplanationStep(
        type, code, false, time, Punctuation.of(words), null, null, List.of());
  }

  ExplanationStep stoppingIf(boolean stops) {
    return new ExplanationStep(type, code, stops, time, sentence, object, changedBy, diff);
  }

  ExplanationStep showing(List<Difference> fields) {
    return new ExplanationStep(type, code, stopped, time, sentence, object, changedBy, fields);
  }

  ExplanationStep about(IndexedObject subject, @Nullable String manager, List<Difference> changes) {
    return new ExplanationStep(type, code, stopped, time, sentence, subject, manager, changes);
  }
}
