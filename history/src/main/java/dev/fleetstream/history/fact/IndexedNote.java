package dev.fleetstream.history.fact;

import dev.fleetstream.avro.Note;
import dev.fleetstream.schemas.reason.Finding;
import dev.fleetstream.schemas.reason.Sentences;
import org.jspecify.annotations.Nullable;

/** A decision's note or obstacle: a code for programs and a sentence for people. */
public record IndexedNote(String code, String message, @Nullable String plugin) {
  public static IndexedNote of(Note note) {
    return new IndexedNote(note.getCode(), Sentences.of(note), note.getPlugin());
  }

  public boolean is(Finding finding) {
    return code.equals(finding.name());
  }
}
