package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import tools.jackson.databind.JsonNode;

/** Judges one member by the test's own {@link Blueprint} and the API server's own log. */
record Oracle(Blueprint blueprint, String cluster, List<ServerLog.Write> writes) {
  /**
   * @param changes the writes that changed an object
   * @param inDoubt those of them whose record only says that there may have been a write
   */
  record Tally(int changes, int deletes, int inDoubt) {
    Tally plus(Tally other) {
      return new Tally(changes + other.changes, deletes + other.deletes, inDoubt + other.inDoubt);
    }
  }

  /**
   * Fleetstream may hear of a change late, so a delete is in order if the revision that it hit had
   * been dropped.
   */
  void assertNothingWantedWasDeleted() {
    Map<String, Integer> lastRevisions = new HashMap<>();
    writes.forEach(write -> lastRevisions.merge(write.uid(), write.revision(), Math::max));
    assertThat(
            writes.stream()
                .filter(
                    write ->
                        write.delete()
                            && !blueprint.dropped(
                                cluster,
                                write.object(),
                                lastRevisions.get(write.uid()),
                                write.time())))
        .as("deletes of objects that %s still wanted", cluster)
        .isEmpty();
  }

  /** Not even for a moment. */
  void assertNoObjectWentBack() {
    Map<String, Integer> revisions = new HashMap<>();
    List<ServerLog.Write> backwards = new ArrayList<>();
    for (ServerLog.Write write :
        writes.stream()
            .filter(each -> !each.delete())
            .sorted(Comparator.comparing(ServerLog.Write::resourceVersion))
            .toList()) {
      if (write.revision() < revisions.merge(write.uid(), write.revision(), Math::max)) {
        backwards.add(write);
      }
    }
    assertThat(backwards).as("writes of an older revision on %s", cluster).isEmpty();
  }

  /**
   * Counts for each object, and for deletes apart from other writes. The records must stand for all
   * that changed something, and claim no more than the server accepted. One that is recovered or
   * uncertain stands for one further write or none.
   *
   * @param lostAnswers how many faults may have lost an answer. An object has one command in
   *     flight, so each leaves at most one of its writes with a record that is only uncertain
   */
  Tally assertEachWriteIsIn(List<JsonNode> records, int lostAnswers) {
    Map<String, Sums> byObject = new TreeMap<>();
    for (ServerLog.Write write : writes) {
      Sums sums = byObject.computeIfAbsent(key(write.delete(), write.object()), key -> new Sums());
      sums.accepted++;
      sums.changes += write.changed() ? 1 : 0;
    }
    for (JsonNode record : records) {
      String object =
          record.at("/object/kind").asString().toLowerCase(Locale.ROOT)
              + "s/"
              + record.at("/object/name").asString();
      Sums sums =
          byObject.computeIfAbsent(
              key(record.path("action").asString().equals("Delete"), object), key -> new Sums());
      int claimed = record.required("writes").asInt();
      sums.claimed += claimed;
      sums.told += record.path("outcome").asString().equals("Unchanged") ? 0 : claimed;
      if (record.required("recovered").asBoolean()) {
        sums.told++;
      } else if (record.required("uncertain").asBoolean()) {
        sums.possible++;
      }
    }
    List<String> faults = new ArrayList<>();
    byObject.forEach(
        (key, sums) -> {
          if (sums.changes > sums.told + sums.possible) {
            faults.add(
                "%s: %d writes, and records for %d"
                    .formatted(key, sums.changes, sums.told + sums.possible));
          }
          if (sums.changes - sums.told > lostAnswers) {
            faults.add(
                "%s: %d writes have no definite record, after %d faults that may lose an answer"
                    .formatted(key, sums.changes - sums.told, lostAnswers));
          }
          if (sums.claimed > sums.accepted) {
            faults.add(
                "%s: %d writes, and records that claim %d"
                    .formatted(key, sums.accepted, sums.claimed));
          }
        });
    assertThat(faults).as("where the audit of %s differs from its server's log", cluster).isEmpty();
    return new Tally(
        byObject.values().stream().mapToInt(sums -> sums.changes).sum(),
        (int) writes.stream().filter(ServerLog.Write::delete).count(),
        byObject.values().stream().mapToInt(sums -> Math.max(0, sums.changes - sums.told)).sum());
  }

  private static String key(boolean delete, String object) {
    return (delete ? "deleting " : "applying ") + object;
  }

  private static final class Sums {
    int accepted;
    int changes;
    int claimed;
    int told;
    int possible;
  }
}
