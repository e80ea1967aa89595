package dev.fleetstream.history.index;

import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.wire.Topic;
import java.util.List;
import java.util.Map;

/**
 * Forgets what Kafka has dropped. Of each lasting series the last dropped fact stays, less its
 * diff, because it still describes the start of what is kept.
 */
record Retention(Database database) {
  private static final int BATCH = 1_000;

  /** In short transactions, as a segment may hold millions of records. */
  void expire(Source source, Map<Integer, Long> starts) {
    int expired = 0;
    for (Map.Entry<Integer, Long> start : starts.entrySet()) {
      if (start.getValue() > 0) {
        database.transact(() -> LogStart.note(database, source, start.getKey(), start.getValue()));
      }
      int batch;
      do {
        batch = database.transact(() -> expireSome(source, start.getKey(), start.getValue()));
        expired += batch;
      } while (batch == BATCH);
    }
    if (expired > 0) {
      database.transact(this::sweep);
    }
  }

  /** For a topic that was created anew. Call it within a transaction. */
  void forget(Source source) {
    database.update("DELETE FROM fact WHERE source IN (?, ?)", source.number(), -source.number());
    database.update("DELETE FROM log_start WHERE source = ?", source.number());
    if (source == Source.HUB || source == Source.EVENTS) {
      for (String table : List.of("watched", "listed", "epoch")) {
        database.update(
            "DELETE FROM " + table + " WHERE (cluster = ?) = ?",
            Topic.HUB_KEY,
            source == Source.HUB);
      }
    }
    sweep();
  }

  private int expireSome(Source source, int partition, long start) {
    Facts facts = new Facts(database);
    List<Fact> dropped =
        facts.select(
            "INDEXED BY by_place WHERE source = ? AND part = ? AND pos < ? ORDER BY pos, id LIMIT ?",
            source.number(),
            partition,
            start,
            BATCH);
    for (Fact fact : dropped) {
      if (fact.aspect().isLasting()) {
        facts.removeBefore(fact);
      }
      if (fact.aspect().isLasting() && !fact.ends()) {
        database.update(
            "UPDATE fact SET source = -source, weight = 0, detail = json_replace(detail, '$.diff', json('[]')) WHERE id = ?",
            fact.id());
      } else {
        database.update("DELETE FROM fact WHERE id = ?", fact.id());
      }
    }
    return dropped.size();
  }

  /**
   * Removes what was kept for clusters and plugins that are forgotten, and objects that have no
   * fact.
   */
  private int sweep() {
    String known =
        "SELECT name FROM object WHERE cluster = ?1 AND kind = '%s' AND EXISTS (SELECT 1 FROM fact"
            + " WHERE object <> 0 AND object = object.id AND aspect = 'Version')";
    database.update(
        "DELETE FROM fact WHERE source < 0 AND cluster <> ?1 AND (cluster NOT IN (%s) OR (plugin <> '' AND plugin NOT IN (%s)))"
            .formatted(
                known.replace("%s", FleetKind.CLUSTER.kind()),
                known.replace("%s", FleetKind.PLUGIN.kind())),
        Topic.HUB_KEY);
    database.entered.clear();
    database.update(
        "DELETE FROM object WHERE NOT EXISTS (SELECT 1 FROM fact WHERE object <> 0 AND object = object.id)");
    return database.update("DELETE FROM watched WHERE object NOT IN (SELECT id FROM object)");
  }
}
