package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class AwaitedHealthTest {
  private static final String SILENT = "its controller has not reported on it yet";
  private static final String CLASS =
      "{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {name: %s}, volumeBindingMode: %s}";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @BeforeEach
  void kinds() {
    east.apis.add(new ApiResource("example.com/v1", "Database", "databases", true, true));
    east.apis.add(new ApiResource("example.com/v1", "Note", "notes", true, false));
    east.apis.add(
        new ApiResource("v1", "PersistentVolumeClaim", "persistentvolumeclaims", true, true));
    east.apis.add(
        new ApiResource("storage.k8s.io/v1", "StorageClass", "storageclasses", false, false));
    east.discover();
  }

  @Test
  void resourceThatNeverGetsAStatusIsHealthyAfterAWhileAndNotAwaitedAgain() {
    custom("Database", 1, "");
    fleet.pass(Duration.ofSeconds(25));
    assertThat(state()).startsWith("Applied").endsWith(SILENT);

    fleet.pass(Duration.ofSeconds(6));
    assertThat(state()).startsWith("Healthy");

    custom("Database", 2, "");
    assertThat(state()).startsWith("Healthy");
  }

  @Test
  void kindWithoutAStatusIsNotAwaited() {
    custom("Note", 1, "");

    assertThat(state()).startsWith("Healthy");
  }

  @Test
  void ruleReplacesTheWait() {
    custom("Database", 1, "health: [{target: {kind: Database}, healthy: 'true'}]");

    assertThat(state()).startsWith("Healthy");
  }

  @Test
  void statusEndsTheWaitAndCountsAfterIt() {
    custom("Database", 1, "");
    report("True");
    assertThat(state()).startsWith("Healthy");

    report("False");
    fleet.pass(Duration.ofMinutes(1));
    assertThat(state()).endsWith("it is not Ready");
  }

  @Test
  void oldResourceIsNotAwaitedAfterALossOfKafka() {
    custom("Database", 1, "");
    east.edit(
        "Database default/main",
        object ->
            object.withObjectProperty("metadata").put("creationTimestamp", fleet.now().toString()));
    fleet.pass(Duration.ofMinutes(6));

    fleet.loseKafka();
    fleet.pass(Duration.ofSeconds(10));

    assertThat(state()).startsWith("Healthy");
  }

  @Test
  void claimIsHealthyWhileItsClassWaitsForAPodAndNoneHasCome() {
    east.create(CLASS.formatted("late", "WaitForFirstConsumer"));
    claim("late");
    assertThat(state()).startsWith("Healthy");

    east.edit(
        "PersistentVolumeClaim default/dumps",
        claim ->
            claim
                .withObject("/metadata/annotations")
                .put("volume.kubernetes.io/selected-node", "n"));
    fleet.settle();
    assertThat(state()).endsWith("it is not bound");
  }

  @Test
  void claimFollowsItsClass() {
    claim("disk");
    assertThat(state()).endsWith("it is not bound");

    east.create(CLASS.formatted("disk", "WaitForFirstConsumer"));
    fleet.settle();
    assertThat(state()).startsWith("Healthy");

    east.objects.remove("StorageClass disk");
    east.list();
    fleet.settle();
    assertThat(state()).endsWith("it is not bound");

    east.create(CLASS.formatted("disk", "Immediate"));
    fleet.settle();
    assertThat(state()).endsWith("it is not bound");
  }

  private void custom(String kind, int size, String more) {
    fleet.plugin(
        "p",
        "resources: [{apiVersion: example.com/v1, kind: %s, metadata: {name: main}, spec: {size: %s}}]\n%s"
            .formatted(kind, size, more));
    fleet.settle();
  }

  private void report(String ready) {
    east.edit(
        "Database default/main",
        object ->
            object.set(
                "status",
                Yamls.tree("conditions: [{type: Ready, status: '%s'}]".formatted(ready))));
    fleet.settle();
  }

  private void claim(String storageClass) {
    fleet.plugin(
        "p",
        "resources: [{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: dumps}, spec: {storageClassName: %s}}]"
            .formatted(storageClass));
    fleet.settle();
  }

  private String state() {
    return fleet.state("east", "p");
  }
}
