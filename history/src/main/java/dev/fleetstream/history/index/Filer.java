package dev.fleetstream.history.index;

import dev.fleetstream.schemas.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Files the facts of one record. */
public record Filer(Database database, Place place, long time) {
  /** For a fact that no timeline shows. */
  public void add(Aspect aspect, Subject subject, String key, Object detail) {
    add(aspect, subject, key, detail, Weight.NONE);
  }

  public void add(Aspect aspect, Subject subject, String key, Object detail, Weight weight) {
    insert(aspect, subject, key, weight, false, detail, null);
  }

  /** Says that what the subject's last fact of this aspect and key told is over. */
  public void end(Aspect aspect, Subject subject, String key) {
    insert(aspect, subject, key, Weight.NONE, true, Map.of(), null);
  }

  /** The object is null if it has gone. */
  public void addVersion(
      Subject subject,
      String resourceVersion,
      Version version,
      Weight weight,
      @Nullable String object) {
    insert(
        Aspect.Version,
        subject,
        resourceVersion,
        weight,
        object == null,
        version,
        object == null ? null : Packing.pack(object));
  }

  /** Keeps the record's value as it is. */
  public void addAudit(Subject subject, String outcome, byte[] value) {
    insert(Aspect.Audit, subject, outcome, Weight.NOTABLE, false, Map.of(), value);
  }

  /**
   * The same at no earlier a time, so that a clock that steps back cannot reorder a subject's
   * facts.
   */
  public Filer notBefore(long earliest) {
    return new Filer(database, place, Math.max(time, earliest));
  }

  private void insert(
      Aspect aspect,
      Subject subject,
      String key,
      Weight weight,
      boolean ends,
      Object detail,
      byte @Nullable [] content) {
    database.update(
        "INSERT INTO fact VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        place.source().number(),
        place.partition(),
        place.offset(),
        time,
        aspect.name(),
        subject.cluster(),
        subject.plugin(),
        subject.object(),
        key,
        weight.number(),
        ends,
        Json.writeValue(detail),
        content);
  }
}
