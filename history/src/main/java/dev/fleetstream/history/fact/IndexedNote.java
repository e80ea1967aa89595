package dev.fleetstream.history.fact;

import com.fasterxml.jackson.annotation.JsonCreator;
import com.fasterxml.jackson.annotation.JsonProperty;
import dev.fleetstream.avro.Note;
import dev.fleetstream.avro.Obstacle;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Reason;
import dev.fleetstream.schemas.reason.Sentences;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A decision's note or obstacle. Programs read its code, reason and details, and people its {@link
 * #sentence}.
 *
 * @param message the sentence, if the record came with one; else empty
 * @param reason empty if it has none
 */
public record IndexedNote(
    String code, String message, @Nullable String plugin, String reason, List<String> details) {

  public static IndexedNote of(Note note) {
    return read(
        note.getCode(), note.getMessage(), note.getPlugin(), note.getReason(), note.getDetails());
  }

  public static IndexedNote of(String code, Obstacle obstacle) {
    return new IndexedNote(
        code,
        obstacle.getMessage(),
        obstacle.getPlugin(),
        obstacle.getReason(),
        obstacle.getDetails());
  }

  /** For text that is only shown, such as a status message. */
  public static IndexedNote ofText(String code, String message, @Nullable String plugin) {
    return new IndexedNote(code, message, plugin, "", List.of());
  }

  /**
   * Also reads the index's rows. Those of 0.1.0 lack the last two fields, and cannot be made again
   * once Kafka has dropped their records.
   */
  @JsonCreator
  static IndexedNote read(
      @JsonProperty("code") String code,
      @JsonProperty("message") String message,
      @JsonProperty("plugin") @Nullable String plugin,
      @JsonProperty("reason") @Nullable String reason,
      @JsonProperty("details") @Nullable List<String> details) {
    if (reason != null && details != null && !reason.isEmpty()) {
      return new IndexedNote(code, message, plugin, reason, details);
    }
    return InferredReasons.of(code, message)
        .map(
            found -> new IndexedNote(code, message, plugin, found.reason().name(), found.details()))
        .orElseGet(() -> ofText(code, message, plugin));
  }

  public boolean is(Finding finding) {
    return code.equals(finding.name());
  }

  public boolean is(Reason expected) {
    return reason.equals(expected.name());
  }

  public @Nullable String knownReason() {
    return reason.isEmpty() ? null : reason;
  }

  public String sentence() {
    return Sentences.of(reason, details, message);
  }
}
