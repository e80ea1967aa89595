package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.node.ArrayNode;

/** Makes the fixture of {@link StoredDataIT} for a release. It runs only when it is named. */
class StoredDataRecorder {
  private static final String OBJECTS =
      """
      {apiVersion: v1, kind: ConfigMap, metadata: {name: vault}, data: {edition: "%d"}}
      ---
      {apiVersion: v1, kind: Secret, metadata: {name: vault}, stringData: {password: made-up}}
      """;

  @Test
  void record() throws IOException {
    Path release =
        Files.createDirectory(
            Path.of(
                    "src/test/resources/stored",
                    requireNonNull(System.getProperty("release"), "pass -Drelease=VERSION"))
                .toAbsolutePath());
    StoredFleet fleet = new StoredFleet("recorded");
    try (fleet) {
      TestCluster cluster = fleet.cluster;
      fleet.start();
      cluster.apply(
          "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: solo}, spec: {connection: {hub: true}}}");
      Fleet.example(cluster, "late-plugin/member.yaml");
      Fleet.example(cluster, "late-plugin/plugin.yaml");
      for (int edition = 1; edition <= 2; edition++) {
        fleet.run(
            "plugin",
            "apply",
            "vault",
            "--namespace=vault",
            "--all-clusters",
            "-f",
            Product.file("vault.yaml", OBJECTS.formatted(edition)));
        fleet.run("wait", "--for=Healthy");
      }
      cluster.kubectl(
          "patch",
          "-n",
          "vault",
          "configmap",
          "vault",
          "--field-manager=vandal",
          "-p",
          "data: {edition: '0'}");
      eventually().until(() -> fleet.run("audit").contains("edited"));
      fleet.run("wait", "--for=Healthy");
      fleet.run("export", "--out", release.resolve("export.avro").toString());

      ArrayNode items = Json.array();
      for (String query :
          List.of(
              "namespaces fleetstream db vault",
              "configmaps,secrets -n fleetstream",
              "configmaps,secrets -n vault",
              "configmaps,roles,deployments -n db",
              "mutatingadmissionpolicies,mutatingadmissionpolicybindings",
              "fleetclusters,fleetplugins")) {
        Json.parse(cluster.kubectl(("get --show-managed-fields -o json " + query).split(" ")))
            .path("items")
            .valueStream()
            .filter(object -> !Json.text(object, "/metadata/name").equals("kube-root-ca.crt"))
            .forEach(items::add);
      }
      Files.writeString(
          release.resolve("objects.json"),
          items
              .valueStream()
              .map(Json::write)
              .collect(joining(",\n", "{\"items\": [\n", "\n]}\n")));
    }
    Product.run(
            new ProcessBuilder(
                "tar",
                "czf",
                release.resolve("kafka.tar.gz").toString(),
                "--owner=0",
                "--group=0",
                "-C",
                fleet.folder.toString(),
                "kafka/log"))
        .succeeded();
  }
}
