package dev.fleetstream.history.explain;

import dev.fleetstream.history.fact.Difference;
import dev.fleetstream.history.fact.IndexedNote;
import dev.fleetstream.history.fact.IndexedObject;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One step of a causal chain.
 *
 * @param code says for programs what happened, such as "Filtered" or "Configured"
 * @param reason why, as the decision recorded it; null for a step that quotes no decision
 * @param stopped the chain went no further because of this
 * @param time null for a standing condition, such as a matching selector
 */
public record ExplanationStep(
    Type type,
    String code,
    @Nullable String reason,
    List<String> details,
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
    /** The result of rendering the plugin for the cluster. */
    Render,
    Command,
    Outcome,
    /** The resulting state of the plugin on the cluster. */
    State
  }

  /** A step whose sentence is the punctuated phrase. */
  static ExplanationStep of(Type type, String code, @Nullable Instant time, String phrase) {
    return new ExplanationStep(
        type, code, null, List.of(), false, time, SentenceCase.of(phrase), null, null, List.of());
  }

  /** A step for a decision's note. */
  static ExplanationStep of(Type type, IndexedNote note, @Nullable Instant time, String phrase) {
    return new ExplanationStep(
        type,
        note.code(),
        note.knownReason(),
        note.details(),
        false,
        time,
        SentenceCase.of(phrase),
        null,
        null,
        List.of());
  }

  ExplanationStep stoppingIf(boolean stops) {
    return new ExplanationStep(
        type, code, reason, details, stops, time, sentence, object, changedBy, diff);
  }

  ExplanationStep showing(List<Difference> fields) {
    return new ExplanationStep(
        type, code, reason, details, stopped, time, sentence, object, changedBy, fields);
  }

  ExplanationStep about(IndexedObject subject, @Nullable String manager, List<Difference> changes) {
    return new ExplanationStep(
        type, code, reason, details, stopped, time, sentence, subject, manager, changes);
  }
}
