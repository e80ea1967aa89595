package dev.fleetstream.testkit;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.tuple;
import static org.awaitility.Awaitility.await;

import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

class TestClusterTest {
  private final TestCluster hub = TestClusters.shared("hub").cluster("hub");

  @Test
  void appliedObjectIsReadBackWithItsManagedFields() {
    hub.apply("{apiVersion: v1, kind: Namespace, metadata: {name: read, labels: {a: b}}}");

    JsonNode namespace = hub.get("Namespace", null, "read").orElseThrow();

    assertThat(namespace.at("/metadata/managedFields/0/operation").asString()).isEqualTo("Apply");
  }

  @Test
  void missingObjectOrKindIsEmptyButOtherFailuresThrow() {
    assertThat(hub.get("configmaps", "default", "absent")).isEmpty();
    assertThat(hub.get("widgets", "default", "absent")).isEmpty();
    assertThatThrownBy(() -> hub.kubectl("delete", "configmap", "absent"))
        .hasMessageContaining("\"absent\" not found");
  }

  @Test
  void writesAreListedByUserAgentWithDryRunsMarked() {
    hub.kubectl("create", "secret", "generic", "audited", "--dry-run=server");
    hub.kubectl("create", "secret", "generic", "audited");

    await()
        .untilAsserted(
            () ->
                assertThat(hub.writesBy("kubectl"))
                    .filteredOn(write -> write.resource().equals("secrets"))
                    .extracting(
                        AuditedWrite::verb,
                        AuditedWrite::name,
                        AuditedWrite::code,
                        AuditedWrite::dryRun)
                    .containsExactly(
                        tuple("create", "audited", 201, true),
                        tuple("create", "audited", 201, false)));
    assertThat(hub.writesBy("fleetstream")).isEmpty();
  }

  @Test
  void laterCallAddsAClusterAndKeepsTheOthers() {
    hub.kubectl("create", "configmap", "on-hub");

    TestClusters clusters = TestClusters.shared("hub", "east");

    assertThat(clusters.cluster("hub").get("configmap", "default", "on-hub")).isPresent();
    assertThat(clusters.cluster("east").get("configmap", "default", "on-hub")).isEmpty();
  }
}
