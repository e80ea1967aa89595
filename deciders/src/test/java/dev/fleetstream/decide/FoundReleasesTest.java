package dev.fleetstream.decide;

import static dev.fleetstream.decide.ChartFleet.MAIN;
import static dev.fleetstream.decide.ChartFleet.helmHook;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.Failure;
import dev.fleetstream.avro.FailureKind;
import dev.fleetstream.schemas.resource.FleetKind;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class FoundReleasesTest {
  private static final String ALWAYS = "adoption: Always";

  private final ChartFleet fleet = new ChartFleet();

  @BeforeEach
  void chartWithUpgradeHooks() {
    fleet.chart(
        MAIN,
        "- {apiVersion: v1, kind: ConfigMap, metadata: {name: equal}, data: {v: '1'}}\n",
        helmHook("Job", "before", "pre-upgrade"),
        helmHook("Job", "after", "post-upgrade"));
  }

  @Test
  void anAdoptionThatChangesAnObjectIsAnUpgrade() {
    helmInstall();
    fleet.applyChart("p", "2", ALWAYS);

    assertThatItIsUpgraded("p");
  }

  @ParameterizedTest
  @ValueSource(strings = {"Always", "IfNoDiff"})
  void anUnchangedAdoptionRunsNoHook(String adoption) {
    helmInstall();
    fleet.east.delete("ConfigMap default/equal");
    fleet.applyChart("p", "1", "adoption: " + adoption);

    assertThat(fleet.drain()).containsExactlyInAnyOrder("Configured main", "Created equal");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(fleet.written).noneMatch(output -> output.toString().contains("not known yet"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"Never", "IfNoDiff"})
  void aRefusedAdoptionRunsNoHookUntilItIsAllowed(String adoption) {
    helmInstall();
    fleet.applyChart("p", "2", "adoption: " + adoption);
    fleet.applyChart("p", "3", "adoption: " + adoption);
    assertThat(fleet.state("east", "p")).startsWith("Failed").contains("exists already");
    assertThat(fleet.drain()).isSubsetOf("Configured equal");

    fleet.applyChart("p", "3", ALWAYS);
    assertThatItIsUpgraded("p");
  }

  @Test
  void aRefusedAdoptionThatIsGivenHelmsValuesRunsNoHook() {
    helmInstall();
    fleet.applyChart("p", "2");
    assertThat(fleet.drain()).containsExactly("Configured equal");
    fleet.applyChart("p", "1");

    assertThat(fleet.drain()).containsExactly("Configured main");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void goingBackToHelmsValuesAfterAFailedHookRunsNoOther() {
    helmInstall();
    fleet.applyChart("p", "2", ALWAYS);
    fleet.end("before", "Failed");
    fleet.applyChart("p", "1", ALWAYS);

    assertThat(fleet.drain())
        .containsExactlyInAnyOrder(
            "Created before", "Deleted before", "Configured main", "Configured equal");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void backingOutAfterAFailedHookLeavesHelmsObjects() {
    helmInstall();
    fleet.applyChart("p", "2", ALWAYS);
    fleet.end("before", "Failed");
    fleet.remove("p");

    assertThat(fleet.drain()).containsExactly("Created before", "Deleted before");
  }

  @ParameterizedTest
  @ValueSource(strings = {"deletionPolicy: Delete", "deletionPolicy: Orphan"})
  void aRenameWithAChangeIsAnUpgrade(String policy) {
    fleet.applyChart("p", "1", policy);
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    if (policy.endsWith("Orphan")) {
      fleet.rest();
    }
    fleet.drain();
    fleet.applyChart("q", "2");

    assertThatItIsUpgraded("q");
  }

  @Test
  void aRenameThatOverlapsIsAnUpgradeOnceTheOldPluginHasGone() {
    install();
    fleet.applyChart("q", "2");
    assertThat(fleet.drain()).isSubsetOf("Configured equal");
    fleet.remove("p");

    assertThatItIsUpgraded("q");
    assertThat(fleet.hub.objects).doesNotContainKey("FleetPlugin/p");
  }

  @Test
  void anUnchangedRenameRunsNoHook() {
    install();
    fleet.hub.delete(FleetKind.PLUGIN, "p");
    fleet.applyChart("q", "1");

    assertThat(fleet.drain()).containsExactlyInAnyOrder("Configured main", "Configured equal");
  }

  @Test
  void aChangeWhileKafkaIsLostIsAnUpgrade() {
    install();
    fleet.loseKafka();
    fleet.applyChart("p", "2");

    assertThatItIsUpgraded("p");
  }

  @Test
  void aChangeThatTheServerRefusesUntilTheHookHasRunIsAnUpgrade() {
    install();
    fleet.loseKafka();
    fleet.east.refusal =
        command ->
            command.getBody() != null
                    && command.getHeader().getObject().getName().equals("main")
                    && !fleet.east.objects.containsKey("Job default/before")
                ? new Failure(FailureKind.Permanent, 400, "denied by a webhook", false)
                : null;
    fleet.applyChart("p", "2");

    assertThatItIsUpgraded("p");
  }

  @Test
  void driftAndAMissingObjectWhileKafkaIsLostRunNoHook() {
    install();
    fleet.loseKafka();
    fleet.east.edit("ConfigMap default/main", map -> map.withObject("/data").put("v", "edited"));
    fleet.delete("ConfigMap default/equal");

    assertThat(fleet.drain()).containsExactlyInAnyOrder("Configured main", "Created equal");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  private void install() {
    fleet.applyChart("p", "1");
    assertThat(fleet.drain()).containsExactlyInAnyOrder("Created main", "Created equal");
  }

  private void helmInstall() {
    String map =
        "{apiVersion: v1, kind: ConfigMap, metadata: {name: %s, namespace: default, labels: {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: r}}, data: {v: '1'}}";
    fleet.east.create(map.formatted("main"));
    fleet.east.create(map.formatted("equal"));
  }

  private void assertThatItIsUpgraded(String plugin) {
    assertThat(fleet.drain())
        .filteredOn(write -> !write.endsWith("equal"))
        .containsExactly("Created before");
    fleet.finish("before", "after");
    assertThat(fleet.drain())
        .filteredOn(write -> !write.endsWith("equal"))
        .containsExactly("Configured main", "Created after");
    assertThat(fleet.state("east", plugin)).startsWith("Healthy");
  }
}
