package dev.fleetstream.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.shell.BlockingClient;
import dev.fleetstream.sandbox.binaries.KubeBinaries;
import dev.fleetstream.sandbox.controlplane.ControlPlanes;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.LossyProxy;
import dev.fleetstream.testkit.TestCluster;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class ClusterRemoveTest {
  private static final String ACCOUNT =
      """
      apiVersion: v1
      kind: ServiceAccount
      metadata: {name: %2$s, namespace: %1$s}
      ---
      apiVersion: rbac.authorization.k8s.io/v1
      kind: ClusterRoleBinding
      metadata: {name: %2$s}
      roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}
      subjects: [{kind: ServiceAccount, namespace: %1$s, name: %2$s}]
      """;

  @TempDir Path dir;
  private Members members;

  @BeforeEach
  void prepare() {
    members = Members.shared(dir);
    BlockingClient.hub(new ApiClient(Kubeconfig.own(members.hub().kubeconfig(), null)))
        .prepareAsHub();
  }

  @AfterEach
  void cleanUp() {
    members.forgetAll();
  }

  @Test
  void itLeavesNothingAndSparesTheAccountsOfOtherNamesAndHubs() {
    Members otherHub = new Members(members.member(), members.member(), dir);
    members.add("leaving").succeeds();
    members.add("staying").succeeds();
    otherHub.add("leaving").succeeds();

    assertThat(members.remove("leaving").succeeds().out()).contains("add-ons stay");

    assertThat(members.onHub("leaving")).isEmpty();
    assertThat(members.onMember("staying")).hasSize(3);
    assertThat(members.onMember("leaving")).hasSize(3);
    otherHub.remove("leaving").succeeds();
    assertThat(members.onMember("leaving")).isEmpty();
    members.remove("leaving").fails(1, "no member leaving");
  }

  @Test
  void theFirstReleasesAccountGoesWithTheLastNameThatUsesItAndAUsersNamesakeStays() {
    TestCluster east = members.member();
    String account = members.file(ACCOUNT.formatted("kube-system", "fleetstream"));
    east.kubectl("create", "-f", account);
    register("same-name", members.token("kube-system", "fleetstream", "1h"), secretOf("same-name"));
    members.remove("same-name").succeeds();
    assertThat(members.onHub("same-name")).isEmpty();
    east.kubectl("delete", "-f", account);

    east.kubectl("apply", "--server-side", "--field-manager=fleetstream-cli", "-f", account);
    east.apply(
        "{apiVersion: v1, kind: Secret, type: kubernetes.io/service-account-token, metadata: {name: fleetstream-token, namespace: kube-system, annotations: {kubernetes.io/service-account.name: fleetstream}}}");
    for (String name : List.of("first", "second")) {
      register(name, members.token("kube-system", "fleetstream", "1h"), secretOf(name));
    }

    assertThat(members.remove("first").succeeds().err()).contains("which second uses too");
    assertThat(members.user("second")).endsWith("kube-system:fleetstream");
    members.remove("second").succeeds();

    assertThat(east.get("serviceaccount", "kube-system", "fleetstream")).isEmpty();
    assertThat(east.get("secret", "kube-system", "fleetstream-token")).isEmpty();
    assertThat(east.get("clusterrolebinding", null, "fleetstream")).isEmpty();
    assertThat(members.onHub("second")).isEmpty();
  }

  @Test
  void aUsersOwnSecretIsNeitherOverwrittenNorDeleted() {
    members.hub().kubectl("create", "secret", "generic", "own-kubeconfig", "-n=fleetstream");
    members.add("own").fails(1, "did not make", "--replace");
    members.hub().apply(cluster("own", secretOf("own")));

    assertThat(members.remove("own").succeeds().err()).contains("left as it is");

    assertThat(members.onHub("own")).containsExactly("Secret");
  }

  @Test
  void anUnreachableOrPausedMemberStaysUntilTheUserChooses() throws IOException {
    try (LossyProxy network = new LossyProxy(members.member())) {
      members.addFrom(network.kubeconfigText(), "away").succeeds();
      members
          .hub()
          .kubectl("patch", "fleetcluster/away", "--type=merge", "-p=spec: {paused: true}");
      members.remove("away", "--purge").fails(1, "away is paused");
      network.refuse(true);

      members.remove("away").fails(1, "away stays a member", "--from-context", "--keep-account");
      members
          .remove("away", "--from-kubeconfig=" + members.hub().kubeconfig())
          .fails(1, "is not the one");
      assertThat(members.onHub("away")).hasSize(2);
      String advice = members.remove("away", "--keep-account").succeeds().err();

      assertThat(members.onHub("away")).isEmpty();
      assertThat(members.onMember("away")).hasSize(3);
      members.member().kubectl(advice.substring(advice.indexOf("-n ")).strip().split(" "));
      assertThat(members.onMember("away")).isEmpty();
    }
  }

  @Test
  void withControllersTheTokenHasNoEndAndAnAgentEndsItsOwnAccount() {
    KubeBinaries binaries = KubeBinaries.locate(System.err::println);
    assumeTrue(Files.isExecutable(binaries.controllerManager()));
    try (ControlPlanes planes =
        ControlPlanes.start(
            binaries, dir.resolve("real"), List.of("real"), ControlPlanes.Option.CONTROLLERS)) {
      TestCluster real = TestCluster.of(planes, "real");
      members = new Members(members.hub(), real, dir);
      real.apply("{apiVersion: v1, kind: Namespace, metadata: {name: fleetstream-agent}}");
      real.apply(ACCOUNT.formatted("fleetstream-agent", "fleetstream-agent"));
      register(
          "edge", members.token("fleetstream-agent", "fleetstream-agent", "1h"), "agent: true");
      await().until(() -> real.get("serviceaccount", "kube-system", "default").isPresent());
      members.add("real").succeeds();
      assertThat(members.stored("real").token().expiry()).isEmpty();

      members.remove("edge").succeeds();
      members.remove("real").succeeds();

      await()
          .atMost(Duration.ofMinutes(1))
          .untilAsserted(
              () -> {
                assertThat(members.onMember("real")).isEmpty();
                assertThat(real.get("clusterrolebinding", null, "fleetstream-agent")).isEmpty();
                assertThat(real.get("namespace", null, "fleetstream-agent"))
                    .matches(
                        it ->
                            it.stream()
                                .allMatch(ns -> ns.path("metadata").has("deletionTimestamp")));
              });
      assertThat(members.onHub("edge")).isEmpty();
    }
  }

  /** As release 0.1.0 did. */
  private void register(String name, String token, String connection) {
    members
        .hub()
        .apply(
            """
            apiVersion: v1
            kind: Secret
            metadata: {name: %s-kubeconfig, namespace: fleetstream, annotations: {fleetstream.dev/cluster-uid: "%s"}}
            data: {value: %s}
            ---
            %s
            """
                .formatted(
                    name,
                    Json.text(
                        members.member().get("namespace", null, "kube-system").orElseThrow(),
                        "/metadata/uid"),
                    Base64.getEncoder().encodeToString(members.withToken(token).getBytes(UTF_8)),
                    cluster(name, connection)));
  }

  private static String secretOf(String name) {
    return "kubeconfigSecret: {namespace: fleetstream, name: " + name + "-kubeconfig}";
  }

  private static String cluster(String name, String connection) {
    return "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: %s}, spec: {connection: {%s}}}"
        .formatted(name, connection);
  }
}
