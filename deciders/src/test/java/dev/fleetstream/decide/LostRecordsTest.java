package dev.fleetstream.decide;

import static dev.fleetstream.decide.Yamls.configMaps;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Claim;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.DeadLetter;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.HubEvent;
import dev.fleetstream.avro.ObjectChange;
import dev.fleetstream.avro.ObjectRef;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Position;
import dev.fleetstream.avro.Result;
import dev.fleetstream.avro.WatchPlan;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.List;
import java.util.function.Predicate;
import org.apache.avro.specific.SpecificRecordBase;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Kafka loses one kind of record for a while, or a deciding function throws. */
class LostRecordsTest {
  private static final Duration TWO_MINUTES = Duration.ofMinutes(2);
  private static final Duration LONG = Duration.ofMinutes(10);

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aLostCommandOrOutcomeIsMadeUpForWithinTwoMinutesAndAudited(boolean command) {
    fleet.plugin("p", configMaps("1", "a"));
    fleet.pass(LONG);
    fleet.untaken = any -> command;
    fleet.lost = record -> record instanceof ClusterEvent event && event.getOutcome() != null;
    fleet.plugin("p", configMaps("2", "a"));
    fleet.settle();
    fleet.untaken = any -> false;
    fleet.lost = record -> false;

    fleet.pass(TWO_MINUTES.minusSeconds(10));

    assertThat(east.value("a")).isEqualTo("2");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(fleet.hub.objects.get("FleetPlugin/p").at("/status/healthy").asString())
        .isEqualTo("1/1");
    assertThat(fleet.all(AuditRecord.class))
        .filteredOn(AuditRecord::getUncertain)
        .singleElement()
        .satisfies(
            gap -> {
              assertThat(gap.getRevision()).isEqualTo(2);
              assertThat(gap.getError()).contains("no outcome came", "may have been written");
            });
  }

  @Test
  void aPatchWithNoOutcomeIsWithdrawnFromATargetThatLeftTheSelectorUnseen() {
    east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: x, namespace: default, labels: {app: a}}}");
    fleet.lost =
        record ->
            record instanceof ClusterEvent event
                && (event.getOutcome() != null
                    || (event.getChange() != null && !east.writes.isEmpty()));
    fleet.plugin(
        "p",
        "hooks: [{name: h, target: {apiVersion: v1, kind: ConfigMap, selector: {matchLabels: {app: a}}}, merge: {data: {k: '1'}}}]");
    fleet.settle();
    east.edit("ConfigMap default/x", live -> live.withObject("/metadata/labels").put("app", "b"));
    fleet.settle();
    assertThat(east.value("x")).isEqualTo("1");
    fleet.lost = record -> false;

    east.list();
    fleet.pass(LONG);

    assertThat(east.value("x")).isEmpty();
  }

  @Test
  void anUpgradeWaitsWhileItsDependencysSpecMayHaveBeenSetAside() {
    fleet.plugin("base", configMaps("1", "base"));
    fleet.plugin("app", configMaps("1", "app") + "dependsOn: [base]");
    fleet.pass(LONG);
    fleet.plugin("base", configMaps("2", "base"));
    throwOnNextHubRecords(fleet.hub.watch.size());
    fleet.plugin("app", configMaps("2", "app") + "dependsOn: [base]");

    fleet.pass(LONG);
    assertThat(east.value("app")).isEqualTo("1");

    fleet.restart();
    fleet.pass(LONG);
    assertThat(east.writes)
        .endsWith("Configured ConfigMap default/base", "Configured ConfigMap default/app");
  }

  @Test
  void aReplacedHubWatcherIsIgnoredThoughItsSuccessorsFirstRecordWasSetAside() {
    fleet.plugin("p", configMaps("1", "a"));
    fleet.pass(LONG);
    fleet.hub.list();
    List<HubEvent> stale = takeHubEvents(0);
    throwOnNextHubRecords(1);
    long epoch =
        fleet.tasks.get(0).append("hub", HubEvent.newBuilder().setClaim(new Claim("next")).build());
    fleet.plugin("p", configMaps("2", "a"));

    fleet.hub.watch.addAll(takeHubEvents(epoch));
    fleet.hub.watch.addAll(stale);
    fleet.settle();

    assertThat(east.value("a")).isEqualTo("2");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void whileNoApplierRunsOneCommandAtATimeIsSent() {
    fleet.settle();
    fleet.untaken = command -> command.getHeader().getCluster().equals("east");
    fleet.plugin("p", configMaps("1", "a", "b", "c", "d", "e", "f", "g", "h", "i", "j"));

    fleet.pass(LONG);

    assertThat(fleet.state("east", "p"))
        .startsWith("Unreachable")
        .contains("No applier is running");
    assertThat(fleet.all(Command.class)).filteredOn(fleet.untaken).hasSizeBetween(11, 16);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "membership",
        "clearance",
        "chunk",
        "assignment",
        "report",
        "withdrawal",
        "pruneAnswer",
        "hubCheck",
        "confirmation"
      })
  void whatPassesBetweenTheHalvesIsSentAgain(String field) {
    Predicate<SpecificRecordBase> ofThatKind =
        record ->
            (record instanceof ClusterEvent || record instanceof HubEvent)
                && record.hasField(field)
                && record.get(field) != null;
    for (Runnable change :
        List.<Runnable>of(
            () -> fleet.plugin("p", configMaps("1", "a")),
            fleet::restart,
            () -> fleet.plugin("p", configMaps("2", "a")))) {
      fleet.lost = ofThatKind;
      change.run();
      fleet.pass(Duration.ofSeconds(10));
      fleet.lost = record -> false;
      fleet.pass(LONG);
      assertThat(fleet.state("east", "p")).startsWith("Healthy");
    }
    assertThat(east.value("a")).isEqualTo("2");

    fleet.lost = ofThatKind;
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(Duration.ofSeconds(10));
    fleet.lost = record -> false;
    fleet.pass(LONG);

    assertThat(east.objects).isEmpty();
    assertThat(fleet.hub.objects).containsOnlyKeys("FleetCluster/east");
  }

  @Test
  void afterALossOfInputTheWatchersAreAskedToListAgain() {
    fleet.plugin("p", configMaps("1", "a"));
    fleet.pass(LONG);
    int plans = fleet.all(WatchPlan.class).size();
    WatchPlan member = fleet.all(WatchPlan.class).get(plans - 1);

    fleet.restartTopology(true);
    fleet.pass(Duration.ofMinutes(1));

    assertThat(fleet.all(WatchPlan.class).stream().skip(plans))
        .anyMatch(plan -> plan.getIncarnation() > member.getIncarnation())
        .anyMatch(plan -> plan.getConnection() == null && plan.getEpoch() > 0);
  }

  @Test
  void aSkippedCommandThatNothingWaitsForLeavesNoTrace() {
    fleet.plugin("p", configMaps("1", "a"));
    fleet.pass(LONG);
    int records = fleet.all(AuditRecord.class).size();

    fleet.delivered.forEach(
        command ->
            fleet.repeat(
                Outcome.newBuilder()
                    .setCommand(command.getHeader())
                    .setResult(Result.Failed)
                    .setFailure(new Failure(FailureKind.Transient, 0, "too old", false))
                    .setUncertain(true)
                    .setSkipped(true)
                    .setTime(1)
                    .build()));
    fleet.pass(LONG);

    assertThat(fleet.all(AuditRecord.class)).hasSize(records);
    assertThat(east.writes).hasSize(1);
  }

  @Test
  void aPluginOnWhichDecidingThrowsFailsAlone() {
    fleet.expected = letter -> letter.getReason().startsWith("revision 1 of the plugin bad alone");
    fleet.hub.malformed.add("bad");
    fleet.plugin("bad", configMaps("1", "x"));
    fleet.plugin("good", configMaps("1", "a"));

    fleet.settle();

    assertThat(fleet.state("east", "bad")).startsWith("Failed: Fleetstream failed on revision 1");
    assertThat(fleet.state("east", "good")).startsWith("Healthy");
    assertThat(fleet.all(DeadLetter.class)).hasSize(1);
  }

  @Test
  void anObjectOnWhichDecidingThrowsFailsAlone() {
    fleet.expected =
        letter -> letter.getReason().startsWith("the object /ConfigMap/default/a alone");
    fleet.plugin("p", configMaps("1", "a", "b"));
    fleet.settle();
    ObjectChange malformed =
        new ObjectChange(
            new ObjectRef("v1", "ConfigMap", "default", "a"), "uid", "999", "{", null, null);

    fleet.inject("east", ClusterEvent.newBuilder().setChange(malformed).build());
    east.delete("ConfigMap default/b");
    fleet.settle();

    assertThat(fleet.state("east", "p")).startsWith("Failed").contains("default/a");
    assertThat(east.value("b")).isEqualTo("1");
  }

  @Test
  void aListItemThatIsSetAsideIsNoDeletion() {
    fleet.plugin("p", configMaps("1", "a"));
    fleet.pass(LONG);
    fleet.expected = letter -> true;

    fleet.restart();
    fleet.hub.watch.stream()
        .filter(event -> event.getChange() != null)
        .forEach(event -> event.getChange().setJson("{"));
    fleet.pass(LONG);

    assertThat(fleet.all(DeadLetter.class)).hasSize(2);
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(east.writes).hasSize(1);
  }

  @Test
  void aHealAfterAFailedRenderIsAuditedWithTheRevisionThatItWrote() {
    fleet.plugin("p", configMaps("1", "a"));
    fleet.settle();
    fleet.plugin("p", configMaps("${{ params.missing }}", "a"));
    fleet.settle();

    east.delete("ConfigMap default/a");
    fleet.settle();

    assertThat(fleet.all(AuditRecord.class)).map(AuditRecord::getRevision).containsExactly(1, 1);
  }

  private void throwOnNextHubRecords(int count) {
    long next = fleet.tasks.get(0).log.size();
    for (int i = 0; i < count; i++) {
      fleet.poisoned.add(new Position("fleetstream.hub", 0, next + i));
    }
  }

  private List<HubEvent> takeHubEvents(long epoch) {
    List<HubEvent> events =
        fleet.hub.watch.stream()
            .map(event -> HubEvent.newBuilder(event).setEpoch(epoch).build())
            .toList();
    fleet.hub.watch.clear();
    return events;
  }
}
