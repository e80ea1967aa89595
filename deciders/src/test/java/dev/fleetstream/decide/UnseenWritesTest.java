package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.avro.Outcome;
import dev.fleetstream.avro.Result;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import java.util.function.Predicate;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Healing and pruning after a write that neither its outcome nor the watch has shown in time. */
class UnseenWritesTest {
  private static final String A = "ConfigMap default/a";
  private static final String MANIFEST =
      "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default}, data: {k: %s}}";
  private static final Duration GRACE = Duration.ofSeconds(6);

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void anObjectThatIsReplacedWhileItsAdoptionIsInFlightIsHealed() {
    Outcome adopted = east.execute(adoption());
    east.delete(A);
    east.create(MANIFEST.formatted("theirs"));
    east.watch.clear();
    east.list();
    fleet.settle();

    fleet.repeat(adopted);
    fleet.pass(GRACE);

    assertThat(Json.text(east.objects.get(A), "/data/k")).isEqualTo("ours");
  }

  @ParameterizedTest
  @CsvSource({"true, 0", "false, 1"})
  void aCreateThatLandedBeforeARefusalIsPruned(boolean redelivered, int writes) {
    Command create = firstApply(command -> true);
    executeUnseen(create);

    removeThePlugin(failure(create, 429).setUncertain(redelivered).setWrites(writes));

    assertThat(east.writes).containsExactly("Created " + A, "Deleted " + A);
  }

  @Test
  void anAdoptionWhoseAnswerWasLostIsPruned() {
    Command adoption = adoption();
    executeUnseen(adoption);

    removeThePlugin(failure(adoption, 504).setUncertain(true));

    assertThat(east.writes).containsExactly("Configured " + A, "Deleted " + A);
  }

  @Test
  void anAdoptionThatNeverLandedLeavesTheObjectToItsOwner() {
    removeThePlugin(failure(adoption(), 504).setUncertain(true));

    assertThat(east.objects).containsOnlyKeys(A);
    assertThat(fleet.all(AuditRecord.class)).noneMatch(each -> each.getAction() == Action.Delete);
  }

  private Command adoption() {
    east.create(MANIFEST.formatted("theirs"));
    return firstApply(command -> command.getUid() != null);
  }

  /** Installs the plugin, and keeps the first such apply from the applier. */
  private Command firstApply(Predicate<Command> such) {
    Predicate<Command> kept = such.and(command -> command.getHeader().getAction() == Action.Apply);
    fleet.untaken = kept;
    fleet.plugin("p", "{adoption: Always, resources: [%s]}".formatted(MANIFEST.formatted("ours")));
    fleet.settle();
    fleet.untaken = command -> false;
    return fleet.all(Command.class).stream().filter(kept).findFirst().orElseThrow();
  }

  private void executeUnseen(Command command) {
    east.execute(command);
    east.watch.clear();
  }

  /** The outcome comes after the plugin has dropped the object. */
  private void removeThePlugin(Outcome.Builder outcome) {
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.settle();
    fleet.repeat(outcome.build());
    fleet.pass(GRACE);
    assertThat(fleet.state("east", "p")).isEqualTo("none");
  }

  private static Outcome.Builder failure(Command command, int status) {
    return Outcome.newBuilder()
        .setCommand(command.getHeader())
        .setResult(Result.Failed)
        .setFailure(new Failure(FailureKind.Transient, status, "no luck", false))
        .setTime(0);
  }
}
