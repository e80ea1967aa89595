package dev.fleetstream.decide.reconcile.state.lifecycle;

import static java.util.Objects.requireNonNullElse;

import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.state.SeenVersion;
import dev.fleetstream.schemas.json.Json;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/** The version that is known of an object after a record. A null one is not known at all. */
public final class SeenVersions {
  private SeenVersions() {}

  public static SeenVersion afterEvent(@Nullable SeenVersion known, ObjectChange change) {
    return new SeenVersion(
        change.getJson() == null ? null : change.getUid(),
        change.getResourceVersion(),
        false,
        requireNonNullElse(change.getListId(), listId(known)));
  }

  /** A null answer says that the object does not exist. */
  public static SeenVersion afterOutcome(@Nullable SeenVersion known, @Nullable JsonNode answer) {
    String before = known == null ? "" : known.getResourceVersion();
    if (answer == null) {
      return new SeenVersion(null, before, true, listId(known));
    }
    String version = Json.text(answer, "/metadata/resourceVersion");
    return new SeenVersion(
        Json.text(answer, "/metadata/uid"),
        version,
        known == null || known.getAhead() || !version.equals(before),
        listId(known));
  }

  private static String listId(@Nullable SeenVersion known) {
    return known == null ? "" : known.getListId();
  }
}
