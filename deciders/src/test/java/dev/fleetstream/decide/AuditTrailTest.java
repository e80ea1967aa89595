package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Membership;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.json.Json;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

/** Writes whose outcome is late, repeated or uncertain. */
class AuditTrailTest {
  private static final String PLUGIN =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: v}}]";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void aCommandThatFailedAfterAWriteShowsThatWrite() {
    Outcome outcome = inFlight();
    outcome.setResult(Result.Failed);
    outcome.setFailure(new Failure(FailureKind.Permanent, 422, "denied", false));
    outcome.setWritten(outcome.getObject());
    outcome.setObject(null);
    outcome.setWrites(1);

    report(outcome);
    report(outcome);

    assertThat(records())
        .singleElement()
        .satisfies(
            record -> {
              assertThat(record.getWrites()).isEqualTo(1);
              assertThat(record.getError()).isEqualTo("denied; a part of the command was written");
              assertThat(record.getDiff()).singleElement().asString().contains("ConfigMap");
            });
  }

  @Test
  void aRedeliveryThatIsSupersededDoesNotDenyTheFirstDeliverysWrite() {
    Outcome outcome = inFlight();
    outcome.setResult(Result.Superseded);
    outcome.setUncertain(true);

    report(outcome);
    report(outcome);

    assertThat(records()).singleElement().matches(AuditRecord::getUncertain);
  }

  @Test
  void aRedeliveryAddsARecordOnlyIfTheFirstTellsOfNoWrite() {
    Outcome recovered = inFlight();
    recovered.setRecovered(true);
    recovered.setUncertain(true);

    report(
        Outcome.newBuilder()
            .setCommand(recovered.getCommand())
            .setResult(Result.Failed)
            .setFailure(new Failure(FailureKind.Permanent, 422, "denied", false))
            .setTime(0)
            .build());
    report(recovered);
    report(recovered);

    assertThat(records())
        .map(record -> record.getOutcome() + " " + record.getUncertain())
        .containsExactly("Failed false", "Created true");
  }

  @Test
  void aWriteIsRecordedOnceThoughItsClusterHasLeftAndItsFirstOutcomeWasLost() {
    Outcome recovered = inFlight();
    recovered.setRecovered(true);
    recovered.setUncertain(true);
    fleet.inject(
        "east", ClusterEvent.newBuilder().setMembership(Membership.newBuilder().build()).build());

    report(recovered);
    report(recovered);

    assertThat(records())
        .singleElement()
        .matches(record -> record.getOutcome() == Result.Created && !record.getDiff().isEmpty());
  }

  @Test
  void aRedeliveredCreateThatWroteMayNotHaveBeenTheFirstTo() {
    Outcome outcome = inFlight();
    outcome.setUncertain(true);
    report(outcome);

    assertThat(records())
        .singleElement()
        .matches(record -> record.getUncertain() && record.getError() == null);
  }

  @Test
  void aCreateThatOutlivedItsClusterMayHaveBeenMadeOnBoth() {
    inFlight();
    east.rebuild();
    east.discover();
    fleet.inject("east", east.watch.remove());

    report(east.execute(commands().findFirst().orElseThrow()));

    assertThat(records())
        .map(record -> record.getOutcome() + " " + record.getUncertain())
        .containsExactly("Created true");
  }

  @Test
  void aStalledAppliersWriteThatGotNoAnswerIsRecordedThoughTheCommandHasARecord() {
    Outcome first = inFlight();
    Outcome unanswered =
        Outcome.newBuilder()
            .setCommand(first.getCommand())
            .setResult(Result.Failed)
            .setFailure(new Failure(FailureKind.Transient, 504, "timed out", false))
            .setUncertain(true)
            .setTime(1)
            .build();
    report(first);
    report(unanswered);
    report(unanswered);

    assertThat(records())
        .map(record -> record.getOutcome() + " " + record.getUncertain())
        .containsExactly("Created false", "Failed true");
  }

  @Test
  void aWriteThatIsNewerThanWhatWasRecoveredIsAnotherWrite() {
    Outcome written = inFlight();
    written.setResult(Result.Configured);
    Outcome newer = Outcome.newBuilder(written).build();
    east.edit("ConfigMap default/a", live -> live.withObjectProperty("data").put("k", "again"));
    newer.setObject(Json.write(east.objects.get("ConfigMap default/a")));
    report(Outcome.newBuilder(written).setRecovered(true).build());
    report(written);
    assertThat(records()).hasSize(1);

    report(newer);
    assertThat(records()).hasSize(2);
  }

  @Test
  void aRepeatedOutcomeIsDroppedThoughAnotherOfItsCommandCameBetween() {
    Outcome first = inFlight();
    east.delete("ConfigMap default/a");
    Outcome second = east.execute(commands().findFirst().orElseThrow());
    Stream.of(first, second, first, second).forEach(this::report);

    assertThat(records()).hasSize(2);
  }

  /** The cluster carries out the plugin's create, and the outcome is the test's to report. */
  private Outcome inFlight() {
    fleet.settle();
    fleet.plugin("p", PLUGIN);
    while (commands().findAny().isEmpty()) {
      assertThat(fleet.advance(1)).isTrue();
    }
    return east.execute(commands().findFirst().orElseThrow());
  }

  private Stream<Command> commands() {
    return fleet.all(Command.class).stream()
        .filter(command -> command.getHeader().getAction() == Action.Apply)
        .filter(command -> command.getHeader().getObject().getName().equals("a"));
  }

  /** Only reconcile moves, so the simulation's own applier never gets to the command. */
  private void report(Outcome outcome) {
    fleet.inject("east", ClusterEvent.newBuilder().setOutcome(outcome).build());
    for (Simulation.Task task : fleet.tasks.subList(1, fleet.tasks.size())) {
      while (task.next < task.log.size()) {
        task.processOne();
      }
    }
  }

  private List<AuditRecord> records() {
    return fleet.all(AuditRecord.class).stream()
        .filter(record -> record.getObject().getName().equals("a"))
        .toList();
  }
}
