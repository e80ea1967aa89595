package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Action;
import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.schemas.resource.WellKnownKeys;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class UnadoptedReleasesTest {
  private static final String MAP =
      "- {apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {v: '1'}}\n";
  private static final String HOOKS =
      helmHook("ConfigMap", "script", "pre-install")
          + helmHook("Secret", "key", "pre-install")
          + helmHook("Job", "unregister", "pre-delete,post-delete");
  private static final String EQUAL = "ConfigMap default/equal";

  private final ChartFleet fleet = new ChartFleet();

  @BeforeEach
  void helmInstall() {
    fleet.chart(MAIN, MAP.formatted("equal"), MAP.formatted("new"), HOOKS);
    String helms = "meta.helm.sh/release-name: r, meta.helm.sh/release-namespace: default";
    String object =
        "{apiVersion: v1, kind: %s, metadata: {name: %s, namespace: default, annotations: {%s}}, data: {v: '1'}}";
    fleet.east.create(object.formatted("ConfigMap", "main", helms));
    fleet.east.create(object.formatted("ConfigMap", "equal", helms));
    fleet.east.create(object.formatted("ConfigMap", "script", "helm.sh/hook: pre-install"));
    fleet.east.create(object.formatted("Secret", "key", "helm.sh/hook: pre-install"));
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void deletingThePluginGivesBackWhatWasTaken(boolean afterALossOfKafka) {
    failToAdopt();
    if (afterALossOfKafka) {
      fleet.loseKafka();
      fleet.rest();
    }
    fleet.remove("p");

    assertThatHelmHasItsRelease();
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @Test
  void soDoesLosingTheSourceAndMaxPruneCountsOnlyWhatIsDeleted() {
    failToAdopt();
    fleet.plugin("p", "maxPrune: 1\nresources: []");
    fleet.rest();

    assertThatHelmHasItsRelease();
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void soDoesAnotherNamespace() {
    failToAdopt();
    fleet.applyChart("p", "2", "namespace: other");
    fleet.east.objects.keySet().removeIf(key -> key.contains("other"));

    assertThatHelmHasItsRelease();
  }

  @Test
  void anObjectThatARevisionHasDroppedMeanwhileGoesBackToo() {
    failToAdopt();
    fleet.chart(MAIN, MAP.formatted("new"), HOOKS);
    fleet.applyChart("p", "3");
    fleet.remove("p");

    assertThatHelmHasItsRelease();
  }

  @Test
  void toHelmWritesNoRecord() {
    fleet.chart(MAIN, MAP.formatted("equal"), HOOKS);
    failToAdopt();
    fleet.hub.annotate("p", WellKnownKeys.RELEASE, WellKnownKeys.TO_HELM);
    fleet.remove("p");

    assertThatHelmHasItsRelease();
  }

  @Test
  void anObjectThatCouldNotBeSeenMayBeHelms() {
    fleet.chart(MAIN, MAP.formatted("equal"));
    refuse("main");
    failToAdopt();
    fleet.remove("p");

    assertThatHelmHasItsRelease();
  }

  @Test
  void anAdoptedReleaseIsUninstalledThoughANewObjectHasNotBeenSeen() {
    fleet.chart(MAIN, MAP.formatted("equal"));
    fleet.applyChart("p", "1");
    fleet.chart(MAIN, MAP.formatted("equal"), MAP.formatted("new"));
    refuse("new");
    fleet.applyChart("p", "2");
    fleet.remove("p");

    assertThat(fleet.east.objects).doesNotContainKeys(EQUAL, "ConfigMap default/main");
  }

  private void refuse(String name) {
    fleet.east.refusal =
        command ->
            command.getHeader().getObject().getName().equals(name)
                ? new Failure(FailureKind.Permanent, 403, "forbidden", false)
                : null;
  }

  private void failToAdopt() {
    fleet.applyChart("p", "2");
    assertThat(fleet.state("east", "p")).startsWith("Failed").contains("ConfigMap default/main");
    assertThat(fleet.east.objects.get(EQUAL).toString()).contains(WellKnownKeys.MANAGED);
  }

  private void assertThatHelmHasItsRelease() {
    assertThat(fleet.east.objects)
        .containsOnlyKeys(
            "ConfigMap default/main", EQUAL, "ConfigMap default/script", "Secret default/key");
    assertThat(fleet.east.objects.values())
        .noneMatch(object -> object.at("/metadata/labels").has(WellKnownKeys.MANAGED));
    assertThat(fleet.east.objects.get(EQUAL).toString())
        .contains("\"manager\":\"helm\"", "\"app.kubernetes.io/managed-by\":\"Helm\"");
    assertThat(fleet.drain()).noneMatch(write -> write.contains("unregister"));
    assertThat(fleet.delivered)
        .noneMatch(command -> command.getHeader().getAction() == Action.RecordRelease);
  }
}
