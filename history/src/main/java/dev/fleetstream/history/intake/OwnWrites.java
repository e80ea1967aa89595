package dev.fleetstream.history.intake;

import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.history.fact.Fact;
import dev.fleetstream.history.fact.FactType;
import dev.fleetstream.history.fact.IndexedObject;
import dev.fleetstream.history.fact.ObjectVersion;
import dev.fleetstream.history.fact.Subject;
import dev.fleetstream.history.fact.Visibility;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.FactQueries;
import dev.fleetstream.history.index.ObjectCatalog;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.Results;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;

/**
 * Marks the versions that Fleetstream's commands wrote as routine, since audit records show those
 * writes. The outcome and the watch event may come in either order.
 */
record OwnWrites(Database database) {
  private static final String GONE = "gone";
  private static final int RECENT = 20;

  void recordOutcome(String cluster, Outcome outcome) {
    if (!Results.isWrite(outcome.getResult()) || outcome.getRecovered()) {
      return;
    }
    IndexedObject object =
        new ObjectCatalog(database).findOrAdd(cluster, outcome.getCommand().getObject());
    String written =
        outcome.getObject() == null
            ? GONE
            : Json.text(Json.parse(outcome.getObject()), "/metadata/resourceVersion");
    Optional<Fact> version = versionOf(Subject.of(object), written);
    if (version.isPresent()) {
      database.update(
          "UPDATE fact SET weight = min(weight, ?), detail = ? WHERE id = ?",
          Visibility.ROUTINE.number(),
          Json.writeValue(version.get().as(ObjectVersion.class).by(WellKnownKeys.FIELD_MANAGER)),
          version.get().id());
    } else {
      database.update("UPDATE object SET written = ? WHERE id = ?", written, object.id());
    }
  }

  private Optional<Fact> versionOf(Subject object, String written) {
    FactQueries facts = new FactQueries(database);
    Optional<Fact> head = facts.last(object, FactType.Version, FactQueries.NOW);
    if (written.equals(GONE)) {
      return head.filter(Fact::ends);
    }
    boolean overtaken =
        head.filter(last -> last.ends() || ResourceVersions.isNewer(last.key(), written))
            .isPresent();
    return (overtaken
            ? facts.latest(object, FactType.Version, FactQueries.NOW, RECENT).stream()
            : head.stream())
        .filter(version -> !version.ends() && version.key().equals(written))
        .findFirst();
  }

  /** Whether an earlier outcome reported this version. True only once for each outcome. */
  boolean consumeExpected(IndexedObject object, ObjectChange change) {
    return database.update(
            "UPDATE object SET written = NULL WHERE id = ? AND written = ?",
            object.id(),
            change.getJson() == null ? GONE : change.getResourceVersion())
        > 0;
  }
}
