package dev.fleetstream.history.intake;

import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.history.index.Aspect;
import dev.fleetstream.history.index.Catalog;
import dev.fleetstream.history.index.Database;
import dev.fleetstream.history.index.Fact;
import dev.fleetstream.history.index.Facts;
import dev.fleetstream.history.index.KnownObject;
import dev.fleetstream.history.index.Subject;
import dev.fleetstream.history.index.Version;
import dev.fleetstream.history.index.Weight;
import dev.fleetstream.kube.objects.ResourceVersions;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.util.Optional;
import java.util.Set;

/**
 * Marks the versions that Fleetstream's own commands made, which their audit records tell of
 * already. The outcome and the watch's event may come in either order.
 */
record Echoes(Database database) {
  private static final String GONE = "gone";
  private static final int RECENT = 20;
  private static final Set<Result> WRITES =
      Set.of(Result.Created, Result.Configured, Result.Deleted);

  void settled(String cluster, Outcome outcome) {
    if (!WRITES.contains(outcome.getResult()) || outcome.getRecovered()) {
      return;
    }
    KnownObject object = new Catalog(database).enter(cluster, outcome.getCommand().getObject());
    String written =
        outcome.getObject() == null
            ? GONE
            : Json.text(Json.parse(outcome.getObject()), "/metadata/resourceVersion");
    Optional<Fact> echo = versionOf(Subject.of(object), written);
    if (echo.isPresent()) {
      database.update(
          "UPDATE fact SET weight = min(weight, ?), detail = ? WHERE id = ?",
          Weight.ROUTINE.number(),
          Json.writeValue(echo.get().as(Version.class).by(WellKnownKeys.FIELD_MANAGER)),
          echo.get().id());
    } else {
      database.update("UPDATE object SET written = ? WHERE id = ?", written, object.id());
    }
  }

  private Optional<Fact> versionOf(Subject object, String written) {
    Facts facts = new Facts(database);
    Optional<Fact> head = facts.last(object, Aspect.Version, Facts.NOW);
    if (written.equals(GONE)) {
      return head.filter(Fact::ends);
    }
    boolean overtaken =
        head.filter(last -> last.ends() || ResourceVersions.isNewer(last.key(), written))
            .isPresent();
    return (overtaken
            ? facts.latest(object, Aspect.Version, Facts.NOW, RECENT).stream()
            : head.stream())
        .filter(version -> !version.ends() && version.key().equals(written))
        .findFirst();
  }

  /** Whether an outcome has announced this change. It says so once. */
  boolean isAwaited(KnownObject object, ObjectChange change) {
    return database.update(
            "UPDATE object SET written = NULL WHERE id = ? AND written = ?",
            object.id(),
            change.getJson() == null ? GONE : change.getResourceVersion())
        > 0;
  }
}
