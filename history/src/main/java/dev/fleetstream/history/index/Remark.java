package dev.fleetstream.history.index;

import dev.fleetstream.avro.Note;
import dev.fleetstream.decide.core.Finding;
import org.jspecify.annotations.Nullable;

/** A code for programs and a sentence for people. */
public record Remark(String code, String message, @Nullable String plugin) {
  public static Remark of(Note note) {
    return new Remark(note.getCode(), note.getMessage(), note.getPlugin());
  }

  public boolean is(Finding finding) {
    return code.equals(finding.name());
  }
}
