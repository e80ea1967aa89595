package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

/** Each fault names its cause, and harms nothing but itself. */
class FaultsIT {
  private static final String ONE_MAP =
      "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: %s}, data: {k: '%s'}}]";

  private final Fleet fleet = Fleet.shared();

  @AfterEach
  void noStackTraceWasLogged() {
    assertThat(fleet.up.output()).doesNotContain("\tat ");
  }

  @Test
  void badPluginsAndABadClusterDisturbNoOther() {
    fleet.hub.apply(
        """
        apiVersion: v1
        kind: Secret
        metadata: {name: garbled, namespace: fleetstream}
        stringData: {value: "clusters: [unclosed"}
        ---
        apiVersion: fleetstream.dev/v1alpha1
        kind: FleetCluster
        metadata: {name: garbled, labels: {member: "true"}}
        spec: {connection: {kubeconfigSecret: {namespace: fleetstream, name: garbled}}}
        """);
    fleet.plugin("bad-template", ONE_MAP.formatted("bad", "${{ params.nope }}"));
    fleet.plugin(
        "bad-field",
        "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: bad}, dtaa: {}}]");
    fleet.plugin("bad-source", "sources: [{configMap: {namespace: fleetstream, name: nowhere}}]");
    fleet.plugin("good", ONE_MAP.formatted("good", "v"));

    fleet.run("wait", "--plugin", "good", "--cluster", "east", "--for", "Healthy").succeeded();
    eventually()
        .untilAsserted(
            () -> {
              assertThat(fleet.state("east", "bad-template"))
                  .startsWith("Failed")
                  .contains("ConfigMap bad", "data.k", "params.nope");
              assertThat(fleet.state("east", "bad-field"))
                  .startsWith("Failed")
                  .contains("ConfigMap default/bad", "dtaa");
              assertThat(fleet.state("east", "bad-source"))
                  .startsWith("Failed")
                  .contains("fleetstream/nowhere");
              assertThat(fleet.state("garbled", "good"))
                  .startsWith("Unreachable")
                  .contains("fleetstream/garbled");
              assertThat(fleet.hub.kubectl("get", "fleetplugin", "bad-template", "-o", "wide"))
                  .contains("Failed", "params.nope");
            });
    fleet
        .run("wait", "--plugin", "bad-template", "--for", "Applied", "--timeout", "1s")
        .failedSaying("params.nope");

    fleet.hub.kubectl("delete", "fleetcluster", "garbled");
    fleet.hub.kubectl(
        "delete",
        "fleetplugin",
        "bad-template",
        "bad-field",
        "bad-source",
        "good",
        "--timeout=60s");
  }

  @Test
  void upComesBackFromAKillWithItsBrokersDataAndWhatItMissed() {
    fleet.plugin("outage", ONE_MAP.formatted("outage", "before"));
    fleet.awaitHealthy("outage");
    assertThat(fleet.up.output()).doesNotContain("\tat ");

    fleet.up.kill();
    fleet.plugin("outage", ONE_MAP.formatted("outage", "after"));
    fleet.start();

    fleet.awaitHealthy("outage");
    assertThat(field(fleet.west, "configmap", "default", "outage", "/data/k")).isEqualTo("after");
    assertThat(fleet.audit("west", "outage"))
        .map(record -> record.path("outcome").asString())
        .contains("Created", "Configured");
    fleet.remove("outage");
  }

  @Test
  void anInvalidManifestIsRefusedWithItsFileAndLine() {
    String file =
        Product.file("broken.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata:\n\tname: a\n");

    fleet
        .run("plugin", "apply", "broken", "-f", file, "--all-clusters")
        .failedSaying("broken.yaml", "4");
    assertThat(fleet.hub.get("fleetplugin", null, "broken")).isEmpty();
  }

  @Test
  void upSaysWhatKeepsItFromStarting() {
    String folder = Product.SCRATCH.resolve("never").toString();
    String dead = "127.0.0.1:" + Product.freePort();
    String deadHub =
        Product.file("dead", fleet.hub.kubeconfigText().replaceAll("127\\.0\\.0\\.1:\\d+", dead));

    fleet.run("up", "--data-dir", folder, "--port", fleet.port).failedSaying(fleet.port, "in use");
    fleet
        .run("up", "--data-dir", folder, "--port", Product.freePort(), "--kubeconfig", deadHub)
        .failedSaying(dead, "refused");
    fleet
        .run(
            "up",
            "--data-dir",
            folder,
            "--port",
            Product.freePort(),
            "--kubeconfig",
            Product.file("junk", "clusters: ["))
        .failedSaying("junk");
    fleet
        .run("up", "--data-dir", folder, "--port", Product.freePort(), "--kafka", dead)
        .failedSaying("Kafka at " + dead);
  }
}
