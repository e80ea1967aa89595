package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.Fleet.eventually;
import static dev.fleetstream.acceptance.Fleet.field;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.AuditedWrite;
import dev.fleetstream.testkit.TestCluster;
import java.time.Instant;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import tools.jackson.databind.JsonNode;

/** Hooks on objects that others own. */
class LatePluginIT {
  private static final String CONTAINERS = "{.spec.template.spec.containers[*].name}";

  private final Fleet fleet = Fleet.shared();
  private final TestCluster east = fleet.east;

  @Test
  void aLatePluginReachesWhatExistsFollowsItsOwnerAndLeavesNoTrace() throws InterruptedException {
    ServerFeatures.assumeMutatingPolicies();
    Fleet.example(east, "late-plugin/member.yaml");
    inherit("{labels: {cost-center: '42'}}");
    Instant start = Instant.now();
    Fleet.example(fleet.hub, "late-plugin/plugin.yaml");
    fleet.awaitHealthy("archiver");
    Fleet.example(fleet.west, "late-plugin/member.yaml");
    eventually()
        .until(() -> get(fleet.west, "deployment/pooler", CONTAINERS).equals("pooler archiver"));

    assertThat(Fleet.changedSince(east, start))
        .filteredOn(name -> !name.startsWith("mutating"))
        .containsExactlyInAnyOrder("roles/pg", "deployments/pooler", "configmaps/coredns");
    assertThat(get(east, "deployment/pooler", "{.spec}"))
        .isEqualTo(get(fleet.west, "deployment/pooler", "{.spec}"));
    assertThat(get(east, "role/pg", "{.rules[*].resources[0]} {.metadata.labels.cost-center}"))
        .isEqualTo("configmaps secrets 42");

    // The owner rewrites its rules, edits its text around our block, and touches the defaulted
    // Deployment.
    start = Instant.now();
    east.kubectl(
        "patch",
        "-n",
        "db",
        "role/pg",
        "--type=merge",
        "-p",
        "rules: [{apiGroups: [''], resources: [pods], verbs: [get]}]");
    String corefile = get(east, "configmap/coredns", "{.data.Corefile}");
    east.kubectl(
        "patch",
        "-n",
        "db",
        "configmap/coredns",
        "-p",
        Json.write(
            Json.object()
                .set(
                    "data",
                    Json.object().put("Corefile", corefile.replace("cache 30", "cache 60")))));
    east.kubectl("set", "image", "-n", "db", "deployment/pooler", "pooler=pooler:2");
    eventually()
        .until(() -> get(east, "role/pg", "{.rules[*].resources[0]}").equals("pods secrets"));
    Fleet.pause(2);
    assertThat(Fleet.changedSince(east, start)).containsExactly("roles/pg");
    assertThat(get(east, "configmap/coredns", "{.data.Corefile}"))
        .containsOnlyOnce("archive.internal")
        .contains("cache 60");

    inherit("null");
    eventually().until(() -> get(east, "role/pg", "{.metadata.labels.cost-center}").isEmpty());
    fleet.remove("archiver");
    assertThat(get(east, "role/pg", "{.rules[*].resources[0]}")).isEqualTo("pods");
    assertThat(
            get(
                east,
                "deployment/pooler",
                CONTAINERS + " {.spec.template.spec.containers[0].image}"))
        .isEqualTo("pooler pooler:2");
    assertThat(get(east, "configmap/coredns", "{.data.Corefile}"))
        .isEqualTo(".:53 {\n    forward . /etc/resolv.conf\n    cache 60\n}\n");
    assertThat(
            east.kubectl(
                "get",
                "-n",
                "db",
                "roles,deployments,configmaps,mutatingadmissionpolicies",
                "-o",
                "yaml"))
        .doesNotContain("fleetstream");
  }

  @Test
  void overwrittenAndDefaultedValuesReturnAndAnOwnedTargetHasOneWriter() {
    String deployment =
        """
        {apiVersion: apps/v1, kind: Deployment, metadata: {name: %s, namespace: default}, spec: {selector: {matchLabels: {app: probed}},
         template: {metadata: {labels: {app: probed}}, spec: {containers: [{name: main, image: 'main:1', resources: {requests: {cpu: 100m}}}]}}}}""";
    String hook =
        "hooks: [{name: h, target: {apiVersion: v1, kind: Pod, selector: {matchLabels: {app: probed}}}, merge: {spec: {containers: [{name: main, %s}]}}}]";
    east.apply(deployment.formatted("foreign"));
    JsonNode original = east.get("deployment", "default", "foreign").orElseThrow().get("spec");
    fleet.plugin("probed", "resources: [" + deployment.formatted("owned") + "]");
    fleet.plugin("cpu", hook.formatted("resources: {requests: {cpu: 0.5}}"));
    fleet.plugin(
        "probe",
        hook.formatted("livenessProbe: {httpGet: {port: 80}}, resources: {requests: {cpu: 1.5}}"));
    Stream.of("probed", "cpu", "probe").forEach(fleet::awaitHealthy);

    String cpu = "/spec/template/spec/containers/0/resources/requests/cpu";
    assertThat(
            Stream.of("foreign", "owned")
                .map(name -> field(east, "deployment", "default", name, cpu)))
        .containsOnly("1500m");
    assertThat(
            east.kubectl(
                "get",
                "deployment/owned",
                "-o",
                "jsonpath={.metadata.managedFields[?(@.manager=='fleetstream')].operation}"))
        .isEqualTo("Apply");

    fleet.remove("cpu");
    assertThat(field(east, "deployment", "default", "foreign", cpu)).isEqualTo("1500m");
    fleet.remove("probe");
    assertThat(
            Stream.of("foreign", "owned")
                .map(name -> east.get("deployment", "default", name).orElseThrow().get("spec")))
        .containsOnly(original);
    fleet.remove("probed");
  }

  @Test
  void barePodsAreBornPatchedAndOldOnesAreReplacedOneAtATime() throws Exception {
    ServerFeatures.assumeMutatingPolicies();
    String hook =
        """
        installStrategy: {type: Selector, clusterSelector: {matchLabels: {region: east}}}
        hooks:
          - name: side
            target: {apiVersion: v1, kind: Pod, namespace: bare, selector: {matchLabels: {app: bare}}}
            admission: true
            replacePods: %s
            merge:
              metadata: {labels: {patched: 'yes'}}
              spec:
                containers: [{name: main, env: [{name: A, value: 'a "b" \\ c'}]}, {name: side, image: 'side:%s', ports: [{containerPort: 80}]}]
                tolerations: [{key: side, operator: Exists}]
        """;
    east.kubectl("create", "namespace", "bare");
    try (PodOperator operator = new PodOperator(east, "bare", List.of("a", "b", "c"))) {
      fleet.plugin("side", hook.formatted("Never", "1"));
      fleet.awaitState("east", "side", "Applied", "Pod bare/a needs replacement", "and 2 more");

      eventually().until(() -> tryPod("main").equals("main side"));
      assertThat(tryPod("unfit")).isEqualTo("unfit");

      // The first replacement never becomes ready, so the others stay as they are.
      Instant start = Instant.now();
      fleet.plugin("side", hook.formatted("OneAtATime", "broken"));
      fleet.awaitState("east", "side", "Applying", "waiting for Pod bare/a");
      Fleet.pause(2);
      assertThat(evictions(start)).containsExactly("a");

      fleet.plugin("side", hook.formatted("OneAtATime", "2"));
      fleet.awaitHealthy("side");
      assertThat(evictions(start)).containsExactly("a", "a", "b", "c");
      assertThat(operator.mostDown()).isOne();
    }
    assertThat(
            east.kubectl(
                "get",
                "pods",
                "-n",
                "bare",
                "-l",
                "patched=yes",
                "-o",
                "jsonpath={range .items[*]}{.spec.containers[*].image} {.spec.containers[0].env[0].value};{end}"))
        .isEqualTo("main:1 side:2 a \"b\" \\ c;".repeat(3));
    assertThat(fleet.audit("east", "side"))
        .map(record -> Json.text(record, "/action"))
        .filteredOn("Evict"::equals)
        .hasSize(4);
    fleet.remove("side");
  }

  /** The containers that a Pod with one container of this name would be created with. */
  private String tryPod(String name) {
    return east.kubectl(
        "run",
        "-n",
        "bare",
        name,
        "--image=main:1",
        "--labels=app=bare",
        "--dry-run=server",
        "-o",
        "jsonpath={.spec.containers[*].name}");
  }

  private List<String> evictions(Instant start) {
    return Fleet.writesSince(east, start).stream()
        .filter(write -> write.subresource().equals("eviction"))
        .map(AuditedWrite::name)
        .toList();
  }

  private void inherit(String metadata) {
    fleet.hub.kubectl(
        "patch",
        "fleetcluster",
        "east",
        "--type=merge",
        "-p",
        "spec: {inheritedMetadata: " + metadata + "}");
  }

  private static String get(TestCluster member, String object, String template) {
    return member.kubectl("get", "-n", "db", object, "-o", "jsonpath=" + template);
  }
}
