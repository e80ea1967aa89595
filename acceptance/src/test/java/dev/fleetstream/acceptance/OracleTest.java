package dev.fleetstream.acceptance;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Instant;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;

/** The fault tests are worth only as much as their oracle can tell. */
class OracleTest {
  private static final String OBJECT = "configmaps/p-0";
  private static final Set<String> EAST = Set.of("east");

  private final Blueprint blueprint = new Blueprint();

  @Test
  void aDeleteHasToFollowADropOfTheRevisionThatItHits() {
    blueprint.set("p", EAST, Set.of(0), Set.of());
    blueprint.set("p", EAST, Set.of(), Set.of());
    blueprint.set("p", EAST, Set.of(0), Set.of());

    oracle(apply(10, 1), delete(Instant.MAX)).assertNothingWantedWasDeleted();
    assertThatThrownBy(oracle(apply(10, 1), delete(Instant.EPOCH))::assertNothingWantedWasDeleted)
        .hasMessageContaining("still wanted");
    assertThatThrownBy(
            oracle(apply(10, 1), apply(11, 3), delete(Instant.MAX))::assertNothingWantedWasDeleted)
        .hasMessageContaining("still wanted");
  }

  @Test
  void revisionsGoByTheOrderInWhichTheServerStoredThem() {
    oracle(apply(11, 2), apply(10, 1)).assertNoObjectWentBack();
    assertThatThrownBy(oracle(apply(10, 2), apply(11, 1), apply(12, 2))::assertNoObjectWentBack)
        .hasMessageContaining("older revision");
  }

  @Test
  void theRecordsHaveToCoverEachWriteAndClaimNoMore() {
    Oracle oracle = oracle(apply(10, 1), apply(11, 2));

    assertThat(oracle.assertEachWriteIsIn(List.of(record(1, false), record(0, true)), 1))
        .isEqualTo(new Oracle.Tally(2, 0, 1));
    assertThatThrownBy(
            () -> oracle.assertEachWriteIsIn(List.of(record(1, false), record(0, false)), 1))
        .hasMessageContaining("2 writes, and records for 1");
    assertThatThrownBy(() -> oracle.assertEachWriteIsIn(List.of(record(3, false)), 1))
        .hasMessageContaining("records that claim 3");
  }

  @Test
  void eachFaultExcusesOneUncertainWriteOfAnObject() {
    Oracle oracle = oracle(apply(10, 1), apply(11, 2));
    List<JsonNode> uncertain = List.of(record(0, true), record(0, true));

    assertThat(oracle.assertEachWriteIsIn(uncertain, 2).inDoubt()).isEqualTo(2);
    assertThatThrownBy(() -> oracle.assertEachWriteIsIn(uncertain, 1))
        .hasMessageContaining("2 writes have no definite record");
  }

  private Oracle oracle(ServerLog.Write... writes) {
    return new Oracle(blueprint, "east", List.of(writes));
  }

  private static ServerLog.Write apply(long resourceVersion, int revision) {
    return new ServerLog.Write(
        OBJECT, false, "uid", resourceVersion, revision, true, Instant.EPOCH);
  }

  private static ServerLog.Write delete(Instant time) {
    return new ServerLog.Write(OBJECT, true, "uid", 0, 0, true, time);
  }

  private static JsonNode record(int writes, boolean uncertain) {
    return JsonMapper.shared()
        .readTree(
            """
            {"action": "Apply", "object": {"kind": "ConfigMap", "name": "p-0"}, "outcome": "%s",
             "writes": %d, "recovered": false, "uncertain": %s}
            """
                .formatted(writes > 0 ? "Configured" : "Superseded", writes, uncertain));
  }
}
