package dev.fleetstream.history.index;

import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.ObjectVersion;
import dev.fleetstream.history.fact.RecordPosition;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.fact.Visibility;
import dev.fleetstream.schemas.json.Json;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Writes the facts of one Kafka record. */
public record FactWriter(Database database, RecordPosition position, long time) {
  /** For a fact that no timeline shows. */
  public void add(FactType type, Subject subject, String key, Object detail) {
    add(type, subject, key, detail, Visibility.NONE);
  }

  public void add(
      FactType type, Subject subject, String key, Object detail, Visibility visibility) {
    insert(type, subject, key, visibility, false, detail, null);
  }

  /** Ends the subject's last fact of this type and key. */
  public void end(FactType type, Subject subject, String key) {
    insert(type, subject, key, Visibility.NONE, true, Map.of(), null);
  }

  /** The object is null if it has gone. */
  public void addVersion(
      Subject subject,
      String resourceVersion,
      ObjectVersion version,
      Visibility visibility,
      @Nullable String object) {
    insert(
        FactType.Version,
        subject,
        resourceVersion,
        visibility,
        object == null,
        version,
        object == null ? null : Compression.compress(object));
  }

  /** Stores the audit record's bytes as they are. */
  public void addAudit(Subject subject, String outcome, byte[] value) {
    insert(FactType.Audit, subject, outcome, Visibility.NOTABLE, false, Map.of(), value);
  }

  /**
   * A writer whose time is at least this, so that a clock that steps back cannot reorder a
   * subject's facts.
   */
  public FactWriter notBefore(long earliest) {
    return new FactWriter(database, position, Math.max(time, earliest));
  }

  private void insert(
      FactType type,
      Subject subject,
      String key,
      Visibility visibility,
      boolean ends,
      Object detail,
      byte @Nullable [] content) {
    database.update(
        "INSERT INTO fact VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        position.source().number(),
        position.partition(),
        position.offset(),
        time,
        type.stored(),
        subject.cluster(),
        subject.plugin(),
        subject.object(),
        key,
        visibility.number(),
        ends,
        Json.writeValue(detail),
        content);
  }
}
