package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.resource.FleetKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class LastingHooksTest {
  private static final String KEY = "Secret default/key";

  private final ChartFleet fleet = new ChartFleet();

  @BeforeEach
  void chartWithAnInstallHook() {
    fleet.chart(MAIN, helmHook("Secret", "key", "pre-install"));
  }

  @Test
  void itIsHealedToWhatItsRunMadeAfterAnUpgrade() {
    installAndUpgrade();
    fleet.east.edit(KEY, secret -> secret.withObject("/data").put("k", "edited"));
    fleet.rest();

    assertThat(fleet.value(KEY)).isEqualTo("made-by-1");
    assertThatItReturnsWith("made-by-1");
  }

  @Test
  void itStaysWhenOnlyTheInstallRendersItEvenThroughARename() {
    fleet.chart(
        version -> MAIN + (version.equals("1") ? helmHook("Secret", "key", "pre-install") : ""));
    installAndUpgrade();
    assertThatItReturnsWith("made-by-1");

    fleet.applyChart("q", "2");
    fleet.remove("p");
    assertThatItReturnsWith("made-by-1");
  }

  @Test
  void theLossOfKafkaChangesNothingOfIt() {
    installAndUpgrade();
    fleet.loseKafka();
    fleet.rest();

    assertThat(fleet.drain()).isEmpty();
    assertThatItReturnsWith("made-by-1");
  }

  @Test
  void itReturnsIfItWasDeletedWhileKafkaWasLost() {
    fleet.applyChart("p", "1");
    fleet.loseKafka();
    fleet.delete(KEY);

    assertThat(fleet.value(KEY)).isEqualTo("made-by-1");
  }

  @Test
  void aRenamedPluginKeepsIt() {
    installAndUpgrade();
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.applyChart("q", "2");

    assertThat(fleet.drain()).allMatch(write -> write.startsWith("Configured"));
    assertThat(fleet.state("east", "q")).isEqualTo("Healthy: 2 objects");
    assertThatItReturnsWith("made-by-1");
  }

  @Test
  void adoptionKeepsWhatHelmMade() {
    fleet.east.create(
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: main, namespace: default}, data: {v: '1'}}");
    fleet.east.create(
        "{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: default, annotations: {helm.sh/hook: pre-install}}, data: {k: helms}}");
    fleet.applyChart("p", "1", "adoption: Always");

    assertThat(fleet.drain()).containsExactlyInAnyOrder("Configured main", "Configured key");
    assertThatItReturnsWith("helms");
  }

  @Test
  void anEmptyClusterUnderTheSameNameGetsAnInstall() {
    fleet.chart(
        MAIN,
        helmHook("Secret", "key", "pre-install"),
        helmHook("Job", "seed", "post-install"),
        helmHook("Secret", "later", "pre-upgrade"));
    fleet.applyChart("p", "1");
    fleet.finish("seed");
    fleet.applyChart("p", "2");
    fleet.drain();

    fleet.east.rebuild();
    fleet.east.discover();
    fleet.rest();

    assertThat(fleet.drain()).containsExactly("Created key", "Created main", "Created seed");
  }

  @Test
  void onlyASecretOutlastsThePlugin() {
    fleet.chart(
        MAIN,
        helmHook("Secret", "key", "pre-install"),
        helmHook("ConfigMap", "script", "pre-install"),
        helmHook("Job", "seed", "post-install"));
    fleet.applyChart("p", "1");
    fleet.finish("seed");
    fleet.loseKafka();
    fleet.rest();
    fleet.remove("p");

    assertThat(fleet.east.objects).containsOnlyKeys(KEY);
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  private void installAndUpgrade() {
    fleet.applyChart("p", "1");
    fleet.applyChart("p", "2");
    assertThat(fleet.drain()).containsExactly("Created key", "Created main", "Configured main");
  }

  private void assertThatItReturnsWith(String value) {
    assertThat(fleet.value(KEY)).isEqualTo(value);
    fleet.delete(KEY);
    assertThat(fleet.value(KEY)).isEqualTo(value);
  }
}
