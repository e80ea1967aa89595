package dev.fleetstream.history.fact;

import dev.fleetstream.schemas.json.Json;
import java.time.Instant;

/**
 * One thing that a record says.
 *
 * @param id rises in the order of the log among the facts of one subject and aspect
 * @param time in milliseconds since 1970
 * @param ends it says that the thing is over: the object is gone, or the obstacle
 * @param detail JSON of the type that the aspect names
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
