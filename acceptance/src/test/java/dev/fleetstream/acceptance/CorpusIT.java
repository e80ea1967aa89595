package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;

/** Real add-ons, unmodified, from the folder that FLEETSTREAM_CORPUS names. */
@EnabledIfEnvironmentVariable(named = "FLEETSTREAM_CORPUS", matches = ".+")
class CorpusIT {
  private static final Map<String, String> NAMESPACES =
      Map.of(
          "argo-cd",
          "argocd",
          "grafana-dashboards",
          "monitoring",
          "node-exporter",
          "monitoring",
          "node-exporter-rules",
          "monitoring");

  private final Fleet fleet = Fleet.shared();

  @Test
  void everyAddOnReachesBothMembersAndThenNothingIsWrittenNotEvenAfterARestart() throws Exception {
    SortedMap<String, Path> addOns = new TreeMap<>();
    try (Stream<Path> files = Files.list(Path.of(System.getenv("FLEETSTREAM_CORPUS")))) {
      files
          .filter(file -> file.toString().endsWith(".yaml"))
          .forEach(
              file ->
                  addOns.put(
                      file.getFileName().toString().replace(".yaml", ""), file.toAbsolutePath()));
    }
    assertThat(addOns).containsKeys("argo-cd", "ingress-nginx");
    Instant start = Instant.now();

    addOns.forEach(
        (name, file) ->
            apply(name, file, name.equals("ingress-nginx") ? "member=none" : "member=true"));
    // A Job's image cannot change, so the registry is set before the first install.
    tailorIngress();
    apply("ingress-nginx", addOns.get("ingress-nginx"), "member=true");
    addOns.keySet().forEach(fleet::awaitHealthy);

    for (TestCluster member : fleet.members) {
      addOns.forEach(
          (name, file) ->
              member.kubectl(
                  Stream.concat(
                          Stream.of("get", "-o", "name", "-f", file.toString()),
                          namespaceFlag(name))
                      .toArray(String[]::new)));
      assertThat(Fleet.writesSince(member, start))
          .isNotEmpty()
          .filteredOn(write -> write.code() >= 400)
          .isEmpty();
    }
    assertThat(ingress(fleet.east, "/spec/replicas")).isEqualTo("3");
    assertThat(ingress(fleet.west, "/spec/replicas")).isEqualTo("2");
    assertThat(ingress(fleet.east, "/spec/template/spec/containers/0/image"))
        .startsWith("mirror.east.example.com/ingress-nginx/controller:");
    assertThat(ingress(fleet.west, "/spec/template/spec/containers/0/image"))
        .startsWith("mirror.west.example.com/ingress-nginx/controller:");

    fleet.hub.kubectl("wait", "--for=condition=Ready", "--timeout=60s", "fleet", "--all");
    Fleet.pause(2);
    Instant rest = Instant.now();
    Fleet.pause(10);
    fleet.up.stop();
    fleet.start();
    // Healing shows that the restarted pipeline has got past its lists.
    for (TestCluster member : fleet.members) {
      member.kubectl("delete", "configmap", "-n", "argocd", "argocd-cm");
      Fleet.eventually().until(() -> member.get("configmap", "argocd", "argocd-cm").isPresent());
    }
    Fleet.pause(10);
    for (TestCluster member : fleet.members) {
      assertThat(Fleet.writesSince(member, rest))
          .extracting(AuditedWrite::name)
          .containsExactly("argocd-cm");
    }
    assertThat(Fleet.writesSince(fleet.hub, rest))
        .allMatch(
            write ->
                write.subresource().equals("status")
                    && Set.of("argo-cd", "east", "west").contains(write.name()));

    fleet.hub.kubectl(
        Stream.concat(
                Stream.of("delete", "--timeout=180s", "fleetplugin"), addOns.keySet().stream())
            .toArray(String[]::new));
    for (TestCluster member : fleet.members) {
      assertThat(
              member.kubectl(
                  "get",
                  "deployments,daemonsets,clusterroles,validatingwebhookconfigurations",
                  "-A",
                  "-o",
                  "name",
                  "-l",
                  "fleetstream.dev/managed"))
          .isEmpty();
      assertThat(member.get("crd", null, "applications.argoproj.io")).isPresent();
    }
  }

  private void apply(String name, Path file, String selector) {
    Stream<String> command =
        Stream.of("plugin", "apply", name, "-f", file.toString(), "--selector", selector);
    fleet.run(Stream.concat(command, namespaceFlag(name)).toArray(String[]::new)).succeeded();
  }

  private void tailorIngress() {
    fleet.hub.kubectl(
        "patch",
        "fleetplugin",
        "ingress-nginx",
        "--type=merge",
        "-p",
        """
        spec:
          parameters: {replicas: 2}
          overrides: [{clusterSelector: {matchLabels: {region: east}}, parameters: {replicas: 3}}]
          images: [{from: registry.k8s.io, to: "mirror.${{ cluster.labels.region }}.example.com"}]
          patches:
            - target: {kind: Deployment, name: ingress-nginx-controller}
              merge: {spec: {replicas: "${{ params.replicas }}"}}
        """);
  }

  private static Stream<String> namespaceFlag(String addOn) {
    return Stream.ofNullable(NAMESPACES.get(addOn)).map(namespace -> "--namespace=" + namespace);
  }

  private static String ingress(TestCluster member, String pointer) {
    return field(member, "deployment", "ingress-nginx", "ingress-nginx-controller", pointer);
  }
}
