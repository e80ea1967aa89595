package dev.fleetstream.history.replay;

import static dev.fleetstream.history.replay.Recordings.bytes;
import static dev.fleetstream.history.replay.Recordings.open;
import static dev.fleetstream.history.replay.Recordings.verify;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Decision;
import dev.fleetstream.avro.FieldChange;
import dev.fleetstream.avro.InstallationStatus;
import dev.fleetstream.avro.Moment;
import dev.fleetstream.decide.Simulation;
import dev.fleetstream.history.replay.archive.LogRange;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.reason.PlacementReason;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class ReplayTest {
  private static final String SPEC =
      "{namespace: n, resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: m}, data: {k: %s}}]}";

  private final Simulation fleet = new Simulation(1);
  private Instant halfWay;
  private List<Moment> moments;

  @BeforeEach
  void record() {
    fleet.cluster("east", "{}");
    fleet.cluster("west", "{}");
    fleet.plugin("p", SPEC.formatted("one"));
    fleet.pass(Duration.ofSeconds(5));
    halfWay = fleet.now();
    fleet.drift(1);
    fleet.clusters.get("east").delete("ConfigMap n/m");
    fleet.plugin("q", SPEC.formatted("two"));
    fleet.pass(Duration.ofSeconds(5));
    moments = Recordings.moments(fleet);
  }

  @Test
  void itReproducesEachDecisionCommandAndAuditRecord() {
    Replay.Result result = verify(bytes(moments));

    assertThat(result.divergence()).isNull();
    assertThat(result.decisions()).isEqualTo(fleet.all(Decision.class).size());
    assertThat(result.commands()).isEqualTo(fleet.all(Command.class).size());
    assertThat(result.auditRecords()).isPositive().isEqualTo(fleet.all(AuditRecord.class).size());
    assertThat(result.installations())
        .containsExactlyInAnyOrderElementsOf(fleet.installations.values());
  }

  @Test
  void itStopsAtATime() {
    Replay.Result result =
        Replay.run(
            open(bytes(moments)), new LogRange(null, null, halfWay), true, (key, decision) -> {});

    assertThat(result.installations()).map(InstallationStatus::getPlugin).containsExactly("p", "p");
  }

  @Test
  void itShowsTheFirstCommandThatDiffers() {
    List<Moment> applying = moments.stream().filter(ReplayTest::appliesTheMap).toList();
    applying.forEach(
        moment ->
            moment
                .getCommands()
                .forEach(command -> command.setBody(command.getBody().replace("one", "uno"))));

    Divergence divergence = verify(bytes(moments)).divergence();

    assertThat(applying).hasSizeGreaterThan(1);
    assertThat(divergence.moment().getPosition()).isEqualTo(applying.get(0).getPosition());
    assertThat(divergence.changes())
        .containsExactly(new FieldChange("/body/data/k", "\"uno\"", "\"one\""));
  }

  @Test
  void aDecisionThatDiffersIsShownWithItsSentences() {
    moments.stream()
        .flatMap(moment -> moment.getDecisions().stream())
        .flatMap(decision -> decision.getNotes().stream())
        .filter(note -> note.getReason().equals(PlacementReason.RevisionCreated.name()))
        .forEach(note -> note.setDetails(List.of("7")));

    assertThat(verify(bytes(moments)).divergence().changes())
        .anySatisfy(
            change ->
                assertThat(change)
                    .returns("\"revision 7\"", FieldChange::getBefore)
                    .returns("\"revision 1\"", FieldChange::getAfter));
  }

  @Test
  void aMissingAuditRecordDivergesUnlessRetentionMayHaveTakenIt() {
    Moment audited =
        moments.stream().filter(moment -> !moment.getAudit().isEmpty()).findFirst().orElseThrow();
    audited.setAudit(List.of());

    Divergence divergence = verify(bytes(moments)).divergence();
    assertThat(divergence.topic()).isEqualTo(Topic.AUDIT);
    assertThat(divergence.recorded()).isNull();

    audited.setIncomplete(List.of("audit"));
    Replay.Result result = verify(bytes(moments));
    assertThat(result.divergence()).isNull();
    assertThat(result.unrecorded()).isOne();
  }

  @Test
  void aCommandThatNoDecisionSentDiverges() {
    Moment last = moments.get(moments.size() - 1);
    last.setCommands(
        Stream.concat(last.getCommands().stream(), Stream.of(fleet.delivered.get(0))).toList());

    assertThat(verify(bytes(moments)).divergence())
        .returns(Topic.COMMANDS, Divergence::topic)
        .returns(null, Divergence::replayed);
  }

  @Test
  void anotherReleasesDecisionsAreNotCompared() {
    moments.get(3).getDecisions().get(0).setLogicVersion(0);

    assertThatThrownBy(() -> verify(bytes(moments)))
        .hasMessageContaining("decided by logic version 0");
  }

  @Test
  void aFileThatIsCutOffAnywhereIsRefused() {
    byte[] whole = bytes(moments);
    for (int length = whole.length - 1; length >= 0; length -= 397) {
      byte[] cut = Arrays.copyOf(whole, length);
      assertThatThrownBy(() -> verify(cut))
          .isInstanceOf(FleetstreamException.class)
          .hasMessageStartingWith("night.avro is ");
    }
  }

  private static boolean appliesTheMap(Moment moment) {
    return moment.getCommands().stream()
        .anyMatch(command -> String.valueOf(command.getBody()).contains("\"k\":\"one\""));
  }
}
