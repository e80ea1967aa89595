package dev.fleetstream.history.fact;

import dev.fleetstream.schemas.json.Json;
import java.time.Instant;

/**
 * One row of the index, derived from one Kafka record.
 *
 * @param id rises in the order of the log among the facts of one subject and type
 * @param time in milliseconds since 1970
 * @param ends whether it ends the earlier facts: the object was deleted, or the obstacle is gone
 * @param detail JSON, as its {@link FactType} describes
 */
public record Fact(
    long id,
    RecordPosition position,
    long time,
    FactType type,
    Subject subject,
    String key,
    boolean ends,
    String detail) {
  public Instant instant() {
    return Instant.ofEpochMilli(time);
  }

  public <T> T as(Class<T> type) {
    return Json.read(detail, type);
  }
}
