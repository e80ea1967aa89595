package dev.fleetstream.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.client.ApiClient;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.Main;
import dev.fleetstream.cli.cluster.credentials.PortableKubeconfig;
import dev.fleetstream.cli.doctor.HubSetupChecks;
import dev.fleetstream.testkit.AuthenticatingProxy;
import dev.fleetstream.testkit.LossyProxy;
import java.io.IOException;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What `cluster add` stores on clusters that behave as the providers' do. */
class LastingCredentialsTest {
  private static final String ROOT_CA = "kube-root-ca.crt";

  @TempDir Path dir;
  private Members members;

  @BeforeEach
  void prepare() {
    members = Members.shared(dir);
  }

  @AfterEach
  void cleanUp() {
    members.forgetAll();
  }

  @Test
  void aShortTokenIsNeverStoredAndALastingOneTakesTheAccountsPlace() {
    members.account("login", "cluster-admin");
    String login = members.withToken(members.token("default", "login", "10m"));

    members.addFrom(login, "short", "--own-credentials").fails(1, "token expires at");
    assertThat(members.addFrom(login, "short").succeeds().err()).contains("token expires at");

    assertThat(members.user("short")).contains("kube-system:fleetstream-");
    assertThat(members.stored("short").token().expiry().orElseThrow())
        .isAfter(Instant.now().plus(Duration.ofDays(3000)));

    String lasting = members.token("default", "login", "8760h");
    members.addFrom(members.withToken(lasting), "short").succeeds();

    assertThat(members.stored("short").token().text()).isEqualTo(lasting);
    assertThat(members.onMember("short")).isEmpty();
  }

  @Test
  void aShortTokenThatMayMakeNoAccountIsRefusedAndItsAccountCanBeNamed() {
    members.member().kubectl("create", "clusterrole", "narrow", "--verb=get", "--resource=ns");
    members.account("narrow", "narrow");

    members
        .addFrom(members.withToken(members.token("default", "narrow", "10m")), "narrow")
        .fails(1, "no account could be made", "forbidden", "--service-account");
    assertThat(members.onHub("narrow")).isEmpty();

    members.add("narrow", "--service-account=default/absent").fails(1, "no ServiceAccount");
    members.add("narrow", "--service-account=narrow").fails(2, "NAMESPACE/NAME");
    members.add("narrow", "--service-account=default/narrow").succeeds();
    assertThat(members.add("narrow").succeeds().out()).contains("unchanged");
    assertThat(members.user("narrow")).endsWith("default:narrow");
    assertThat(members.onMember("narrow")).containsExactly("secrets");

    members.remove("narrow").fails(1, "forbidden", "--from-context");
    members.remove("narrow", members.from(members.member().kubeconfigText())).succeeds();
    assertThat(members.onMember("narrow")).isEmpty();
    assertThat(members.member().get("serviceaccount", "default", "narrow")).isPresent();
  }

  @Test
  void whereKubeSystemIsClosedTheAccountGetsANamespaceOfItsOwn() {
    members.whileKubeSystemIsClosed(
        () -> {
          members.add("closed").succeeds();
          assertThat(members.user("closed")).startsWith("system:serviceaccount:fleetstream-");
          members.remove("closed").succeeds();
          assertThat(members.onMember("closed")).isEmpty();

          members.add("closed").succeeds();
          members.add("closed", "--account-namespace=default").succeeds();
          assertThat(members.user("closed")).contains(":default:fleetstream-");
          assertThat(members.onMember("closed"))
              .containsExactly("serviceaccounts", "secrets", "clusterrolebindings");
        });
  }

  @Test
  void behindAProxyThatRefusesTheAccountTheServersOwnAddressIsStoredIfItCanBeTrusted() {
    try (AuthenticatingProxy proxy = new AuthenticatingProxy(members.member())) {
      String context = proxy.kubeconfigText("east");

      members.addFrom(context, "proxied").fails(1, "refuses them", "--server", "--agent");
      assertThat(members.onMember("proxied")).isEmpty();
      assertThat(members.onHub("proxied")).isEmpty();

      members.addFrom(context, "proxied", "--own-credentials").succeeds();
      assertThat(members.stored("proxied").token().text()).isEqualTo(AuthenticatingProxy.TOKEN);

      publishRootAuthority();
      try {
        assertThat(members.addFrom(context, "proxied").succeeds().err()).contains("own address");
      } finally {
        members.member().kubectl("delete", "configmap", ROOT_CA, "-n=kube-system");
      }
      assertThat(members.stored("proxied").server()).isEqualTo(members.server());
      assertThat(members.user("proxied")).contains("kube-system:fleetstream-");
    }
  }

  @Test
  void aChosenServerIsCheckedAndRemembered() throws IOException {
    try (LossyProxy balancer = new LossyProxy(members.member())) {
      String server =
          "--server=" + PortableKubeconfig.parse("", balancer.kubeconfigText()).server();
      String hub = PortableKubeconfig.parse("", members.hub().kubeconfigText()).server();

      members.add("balanced", "--server=east:6443").fails(2, "https://HOST:6443");
      members.add("balanced", "--server=" + hub).fails(1, "Check --server");
      members.add("balanced", server).succeeds();
      assertThat(members.add("balanced").succeeds().out()).contains("unchanged");
      assertThat(server).endsWith(members.stored("balanced").server());

      balancer.refuse(true);
      members.add("balanced", server).fails(1, "--skip-server-check");
      assertThat(members.onMember("balanced")).hasSize(3);
      members.add("balanced", server, "--skip-server-check").succeeds();
    }
  }

  @Test
  void theProxyAndTheServerNameAreCarriedOverAndImpersonationOnlyWithOwnCredentials()
      throws IOException {
    members.account("acted", "cluster-admin");
    PortableKubeconfig context =
        PortableKubeconfig.parse("east", members.member().kubeconfigText());
    context
        .user()
        .put("as", "system:serviceaccount:default:acted")
        .putArray("as-groups")
        .add("ops");
    try (LossyProxy bastion = new LossyProxy(members.member())) {
      context
          .cluster()
          .put("proxy-url", bastion.expectConnect())
          .put("tls-server-name", "localhost");

      members.addFrom(context.text(), "carried", "--own-credentials").succeeds();
      assertThat(members.stored("carried").cluster()).isEqualTo(context.cluster());
      assertThat(members.stored("carried").user()).isEqualTo(context.user());
      assertThat(members.user("carried")).endsWith("default:acted");

      members.addFrom(context.text(), "carried").succeeds();
      assertThat(members.stored("carried").cluster()).isEqualTo(context.cluster());
      assertThat(members.user("carried")).contains("kube-system:fleetstream-");
      members.remove("carried").succeeds();
    }
    assertThat(members.onMember("carried")).isEmpty();
  }

  @Test
  void aRefusalOnTheHubUndoesThisRunsWorkAndNoOther() {
    members.add("undone").succeeds();
    PortableKubeconfig before = members.stored("undone");

    members.whileRefusing(
        members.hub(),
        "fleetclusters",
        "has(object.metadata.labels) && 'refused' in object.metadata.labels",
        "{apiVersion: fleetstream.dev/v1alpha1, kind: FleetCluster, metadata: {name: probe, labels: {refused: a}}, spec: {connection: {hub: true}}}",
        () -> {
          members.add("never", "--label=refused=a").fails(1, "closed by the provider");
          members
              .add("undone", "--label=refused=a", "--account-namespace=elsewhere")
              .fails(1, "closed by the provider");
        });

    assertThat(members.onHub("never")).isEmpty();
    assertThat(members.onMember("never")).isEmpty();
    assertThat(members.stored("undone")).isEqualTo(before);
    assertThat(members.onMember("undone")).hasSize(3);
    assertThat(members.user("undone")).contains("kube-system:fleetstream-");
  }

  @Test
  void aWriteWhoseAnswerIsLostIsUndoneToo() {
    try (AuthenticatingProxy proxy = new AuthenticatingProxy(members.member())) {
      proxy.editAnswers(
          (request, answer) -> {
            if (request.matches("POST .*/clusterrolebindings")) {
              throw new IllegalStateException("lost");
            }
            return answer;
          });

      members.addFrom(proxy.kubeconfigText("east"), "lost-answer").fails(1, "no answer");
    }

    assertThat(members.onMember("lost-answer")).isEmpty();
  }

  @Test
  void aSignalUndoesTheWork() throws Exception {
    try (AuthenticatingProxy proxy = new AuthenticatingProxy(members.member())) {
      CompletableFuture<Process> command = new CompletableFuture<>();
      proxy.editAnswers(
          (request, answer) -> {
            if (request.matches("POST .*/clusterrolebindings")) {
              command.join().toHandle().destroy();
            }
            return answer;
          });
      List<String> line =
          new ArrayList<>(
              List.of(
                  Path.of(System.getProperty("java.home"), "bin", "java").toString(),
                  "-XX:TieredStopAtLevel=1",
                  "-cp",
                  System.getProperty("java.class.path"),
                  Main.class.getName(),
                  "cluster",
                  "add",
                  "signalled",
                  "--kubeconfig=" + members.hub().kubeconfig()));
      line.addAll(List.of(members.from(proxy.kubeconfigText("east"))));
      Process process = new ProcessBuilder(line).start();
      command.complete(process);

      assertThat(process.waitFor(2, TimeUnit.MINUTES)).isTrue();
      assertThat(process.getErrorStream())
          .asString(UTF_8)
          .contains("Rolled back ClusterRoleBinding");
      assertThat(process.exitValue()).isEqualTo(143);
    }

    assertThat(members.onMember("signalled")).isEmpty();
    assertThat(members.onHub("signalled")).isEmpty();
  }

  @Test
  void aServerThatIsTooOldIsNamedByTheCommandAndByDoctor() {
    try (AuthenticatingProxy proxy = new AuthenticatingProxy(members.member())) {
      String context = proxy.kubeconfigText("east");
      members.addFrom(context, "old", "--own-credentials").succeeds();
      proxy.editAnswers(
          (request, answer) ->
              request.equals("GET /version") ? "{\"gitVersion\": \"v1.29.9-gke.1\"}" : answer);

      members.addFrom(context, "older").fails(1, "v1.29.9-gke.1 is older than 1.30");
      assertThat(
              HubSetupChecks.run(
                  () -> new ApiClient(Kubeconfig.own(Path.of(members.file(context)), null)),
                  Set.of()))
          .anyMatch(check -> check.toString().matches(".*Failed.*hub.*older than 1.30.*"));
      assertThat(
              HubSetupChecks.run(
                  () -> new ApiClient(Kubeconfig.own(members.hub().kubeconfig(), null)), Set.of()))
          .anyMatch(check -> check.toString().matches(".*Failed.*member old.*older than 1.30.*"));
    }
  }

  /** As the controller manager does. */
  private void publishRootAuthority() {
    String authority =
        new String(
            PortableKubeconfig.parse("", members.member().kubeconfigText())
                .cluster()
                .path("certificate-authority-data")
                .binaryValue(),
            UTF_8);
    members
        .member()
        .kubectl("create", "cm", ROOT_CA, "-n=kube-system", "--from-literal=ca.crt=" + authority);
  }
}
