package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.AuditRecord;
import dev.fleetstream.avro.Command;
import dev.fleetstream.avro.CommandHeader;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.kube.fields.Ownership;
import dev.fleetstream.schemas.resource.FleetKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HandoverTest {
  private static final Duration WHILE = Duration.ofMinutes(1);
  private static final String ORPHAN = "deletionPolicy: Orphan\n";
  private static final String MAP =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: %s}}]\n";
  private static final String A = "ConfigMap default/a";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @Test
  void aReleasedObjectLosesItsMarksWithAnAuditRecordAndIsNotReportedAsUnwanted() {
    install("p", MAP.formatted("x"));
    fleet.hub.annotate("p", WellKnownKeys.RELEASE, "true");
    delete("p");

    assertThat(east.objects.get(A).toString()).doesNotContain("fleetstream");
    assertThat(east.value("a")).isEqualTo("x");
    assertThat(fleet.all(AuditRecord.class))
        .map(AuditRecord::getAction)
        .containsExactly(Action.Apply, Action.Release);
    assertThat(fleet.hub.objects).containsOnlyKeys("FleetCluster/east");
    assertThat(fleet.hub.objects.get("FleetCluster/east").path("status").has("unwanted")).isFalse();
  }

  @Test
  void anOrphanIsTakenUpWhateverTheAdoption() {
    install("p", ORPHAN + MAP.formatted("x"));
    delete("p");
    assertThat(Ownership.isOurs(east.objects.get(A))).isFalse();

    install("q", "adoption: Never\n" + MAP.formatted("y"));
    assertThat(east.value("a")).isEqualTo("y");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void anObjectThatAnotherPluginHasOrTakesStaysOurs(boolean alreadyThere) {
    install("p", ORPHAN + MAP.formatted("x"));
    if (alreadyThere) {
      install("q", MAP.formatted("x"));
    }
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.pass(Duration.ofSeconds(2));
    install("q", MAP.formatted("x"));

    assertThat(actions()).containsOnly(Action.Apply);
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @Test
  void nothingIsWrittenWhenTheDefinitionIsDeleted() {
    install("p", ORPHAN + MAP.formatted("x"));
    fleet.hub.annotate("p", WellKnownKeys.RELEASE, "true");
    fleet.hub.definitionDeleted = true;
    delete("p");

    assertThat(actions()).containsExactly(Action.Apply);
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @Test
  void aPauseHoldsTheReleaseBackAndNothingIsDeletedWhenThePolicyChangesMeanwhile() {
    install("p", ORPHAN + MAP.formatted("x"));
    install("p", ORPHAN + "paused: true\n" + MAP.formatted("x"));
    delete("p");
    assertThat(fleet.state("east", "p")).startsWith("Paused").contains("would let go of " + A);

    install("p", MAP.formatted("x"));
    assertThat(actions()).containsExactly(Action.Apply, Action.Release);
  }

  @Test
  void aRecordThatCannotBeWrittenKeepsTheObjectsOursUntilAPlainRelease() {
    fleet.hub.helm = request -> "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}}";
    install("p", "sources: [{helm: {repository: r, chart: c, version: '1'}}]");
    east.refusal =
        command ->
            command.getHeader().getAction() == Action.RecordRelease
                ? new Failure(FailureKind.Permanent, 403, "forbidden", false)
                : null;
    fleet.hub.annotate("p", WellKnownKeys.RELEASE, WellKnownKeys.TO_HELM);
    delete("p");
    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains("Helm's record", "forbidden");
    assertThat(Ownership.isOurs(east.objects.get(A))).isTrue();

    fleet.hub.annotate("p", WellKnownKeys.RELEASE, "true");
    fleet.pass(WHILE);
    assertThat(east.objects.get(A).toString()).doesNotContain("fleetstream", "helm");
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @Test
  void aReleaseThatWasNeverAdoptedGetsNoRecord() {
    east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: a, namespace: default, annotations: {meta.helm.sh/release-name: p}}}");
    fleet.hub.helm =
        request -> "- {apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {k: x}}";
    install("p", "sources: [{helm: {repository: r, chart: c, version: '1'}}]");
    fleet.hub.annotate("p", WellKnownKeys.RELEASE, WellKnownKeys.TO_HELM);
    delete("p");

    assertThat(actions()).doesNotContain(Action.Release, Action.RecordRelease);
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @ParameterizedTest
  @ValueSource(strings = {"adoption: Never", "adoption: IfNoDiff", "adoption: Always"})
  void noRefusalAdvisesDeletingOrOverwritingASecret(String adoption) {
    String secret =
        "{apiVersion: v1, kind: Secret, metadata: {name: db, namespace: default}, data: {password: %s}}";
    east.create(secret.formatted("YQ=="));
    east.refusal =
        command ->
            command.getUid() == null
                ? null
                : new Failure(FailureKind.Permanent, 422, "field is immutable", true);
    install("p", adoption + "\nresources: [" + secret.formatted("Yg==") + "]");

    assertThat(fleet.state("east", "p"))
        .startsWith("Failed")
        .contains("Secret default/db")
        .doesNotContainIgnoringCase("delete", "Always", "Recreate");
  }

  private void install(String plugin, String spec) {
    fleet.plugin(plugin, spec);
    fleet.pass(WHILE);
  }

  private void delete(String plugin) {
    fleet.hub.delete(FleetKind.PLUGIN, plugin);
    fleet.pass(WHILE);
  }

  private List<Action> actions() {
    return fleet.all(Command.class).stream()
        .map(Command::getHeader)
        .filter(header -> header.getCluster().equals("east"))
        .map(CommandHeader::getAction)
        .toList();
  }
}
