package dev.fleetstream.history.index;

import dev.fleetstream.avro.Note;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Sentences;
import org.jspecify.annotations.Nullable;

/** A code for programs and a sentence for people. */
public record Remark(String code, String message, @Nullable String plugin) {
  public static Remark of(Note note) {
    return new Remark(note.getCode(), Sentences.of(note), note.getPlugin());
  }

  public boolean is(Finding finding) {
    return code.equals(finding.name());
  }
}
