package dev.fleetstream.cli.cluster;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.cli.Run;
import dev.fleetstream.kube.manifest.ManifestReader;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import dev.fleetstream.tunnel.protocol.SecretData;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.node.ObjectNode;

class ClusterAddTest {
  private final TestClusters clusters = TestClusters.shared("hub", "east");
  private final TestCluster hub = clusters.cluster("hub");
  private final TestCluster east = clusters.cluster("east");
  private final ObjectNode config =
      Json.parseObject(east.kubectl("config", "view", "--raw", "-o=json"));
  private final ObjectNode user = config.withObject("/users/0/user");
  @TempDir Path dir;

  @Test
  void runningItAgainAddsLabelsAndRemovesNone() throws IOException {
    assertThat(add("again", "--label", "env=prod").succeeds().out()).contains("again created");
    assertThat(add("again").succeeds().out()).contains("unchanged");
    assertThat(add("again", "--label", "a.io/b=c").succeeds().out()).contains("configured");

    JsonNode cluster = hub.get("fleetcluster", null, "again").orElseThrow();
    assertThat(Json.strings(cluster.at("/metadata/labels")))
        .isEqualTo(Map.of("env", "prod", "a.io/b", "c"));
    assertThat(Json.text(cluster, "/spec/connection/kubeconfigSecret/name"))
        .isEqualTo("again-kubeconfig");
    assertThat(cluster.findValuesAsString("manager")).containsOnly("fleetstream-cli");
    JsonNode kept = Json.parse(withStored("again", "config", "view", "--raw", "-o=json"));
    assertThat(kept.findValuesAsString("server"))
        .containsExactly(Json.text(config, "/clusters/0/cluster/server"));
  }

  @Test
  void aMembersNameGoesToAnotherClusterOnlyOnRequest() throws IOException {
    add("moved").succeeds();
    String before = stored("moved");
    config
        .withObject("/clusters/0")
        .set(
            "cluster",
            Json.parse(hub.kubectl("config", "view", "--raw", "-o=json"))
                .at("/clusters/0/cluster"));
    user.put("token", hub.kubectl("config", "view", "--raw", "-o=jsonpath={.users[0].user.token}"));

    assertThat(add("moved", "--from-kubeconfig", edited()).err())
        .contains("another cluster", "--replace");
    assertThat(stored("moved")).isEqualTo(before);
    assertThat(add("moved", "--from-kubeconfig", edited(), "--replace").succeeds().err())
        .contains("Deleted ClusterRoleBinding");
    assertThat(stored("moved")).isNotEqualTo(before);
  }

  @Test
  void filesThatTheContextNamesAreInlined() throws IOException {
    ObjectNode cluster = config.withObject("/clusters/0/cluster");
    Files.write(dir.resolve("ca.crt"), cluster.remove("certificate-authority-data").binaryValue());
    Files.writeString(dir.resolve("token"), user.remove("token").asString() + "\n");
    cluster.put("certificate-authority", "ca.crt");
    user.put("tokenFile", "token");

    add("files", "--from-kubeconfig", edited(), "--own-credentials").succeeds();
    Files.delete(dir.resolve("ca.crt"));
    Files.delete(dir.resolve("token"));

    assertThat(withStored("files", "get", "namespace", "default")).contains("Active");
  }

  @Test
  void aContextWithACredentialPluginGetsAServiceAccount() throws IOException {
    String token = user.remove("token").asString();
    String version = "client.authentication.k8s.io/v1";
    ObjectNode credential = Json.object().put("apiVersion", version).put("kind", "ExecCredential");
    credential.putObject("status").put("token", token);
    user.putObject("exec")
        .put("apiVersion", version)
        .put("command", "echo")
        .putArray("args")
        .add(credential.toString());

    Run run = add("cloud", "--from-kubeconfig", edited()).succeeds();

    assertThat(run.err()).contains("ServiceAccount kube-system/fleetstream", "cluster-admin");
    assertThat(stored("cloud")).doesNotContain(token, "exec:");
    assertThat(withStored("cloud", "auth", "whoami")).contains("kube-system:fleetstream");
    assertThat(withStored("cloud", "auth", "can-i", "*", "*")).contains("yes");
  }

  @Test
  void aMemberThatRefusesTheCredentialsIsNotRegistered() throws IOException {
    user.put("token", "hunter2");

    Run run = add("refused", "--from-kubeconfig", edited());

    run.fails(1, "cannot reach the member refused", "Unauthorized");
    assertThat(run.err()).doesNotContain("hunter2");
    assertThat(hub.get("secret", "fleetstream", "refused-kubeconfig")).isEmpty();
  }

  @Test
  void anAgentTakesThePlaceOfTheStoredCredentials() throws IOException {
    add("handed").succeeds();
    String uid =
        Json.text(east.get("namespace", null, "kube-system").orElseThrow(), "/metadata/uid");

    String working = stored("handed");
    addWithAgent("handed").fails(1, "the gateway does not answer", "--skip-server-check");
    assertThat(stored("handed")).isEqualTo(working);
    assertThat(withStored("handed", "auth", "whoami")).isNotEmpty();

    ObjectNode token =
        joinToken(
            addWithAgent("handed", "--server=https://inside:8443", "--skip-server-check")
                .succeeds());

    assertThat(Json.text(token, "/clusterUid")).isEqualTo(uid);
    assertThat(hub.get("fleetcluster", null, "handed").orElseThrow().at("/spec/connection"))
        .isEqualTo(Json.object().put("agent", true));
    assertThat(east.kubectl("get", "clusterrolebindings", "-o=jsonpath={..annotations}"))
        .doesNotContain("\"handed\"");
    String kubeconfig = stored("handed");
    assertThat(kubeconfig).contains("https://inside:8443/clusters/handed");
    assertThat(joinToken(addWithAgent("handed").succeeds()).get("registration"))
        .isEqualTo(token.get("registration"));
    assertThat(stored("handed")).isEqualTo(kubeconfig);
    ObjectNode replacing = joinToken(addWithAgent("handed", "--replace").succeeds());
    assertThat(replacing.get("registration")).isNotEqualTo(token.get("registration"));
    assertThat(Json.text(replacing, "/clusterUid")).isEmpty();

    hub.kubectl("delete", "secret", "fleetstream-gateway", "-n=fleetstream");
    addWithAgent("another").fails(1, "fleetstream-gateway is missing", "--replace");
    addWithAgent("another", "--agent-proxy=ftp://u:secret@p")
        .fails(1, "--agent-proxy is not a valid proxy");
    assertThat(hub.get("fleetcluster", null, "another")).isEmpty();
    Run.of("cluster", "add", "handed", "--agent").fails(2, "--agent needs --gateway");
    Run.of("cluster", "add", "handed", "--agent", "--gateway=http://plain")
        .fails(2, "not a gateway's address");
    add("handed", "--agent").fails(2, "--agent needs no credentials");
  }

  @Test
  void anotherMembersAgentIsLeftAloneAndItsOwnIsDeleted() {
    east.apply(addWithAgent("owner").succeeds().out());
    addWithAgent("removed").succeeds();
    addWithAgent("moved").succeeds();

    Run.of(
            "cluster",
            "remove",
            "removed",
            "--kubeconfig=" + clusters.kubeconfig(),
            "--context=hub",
            "--from-context=east")
        .succeeds();
    add("moved").succeeds();
    assertThat(east.get("clusterrolebinding", null, "fleetstream-agent")).isPresent();

    add("owner").succeeds();
    assertThat(east.get("clusterrolebinding", null, "fleetstream-agent")).isEmpty();
  }

  /** Its gateway is the hub's API server, which has no certificate of the gateway's. */
  private Run addWithAgent(String name, String... flags) {
    List<String> args =
        new ArrayList<>(
            List.of(
                "cluster",
                "add",
                name,
                "--agent",
                "--gateway=" + Kubeconfig.own(hub.kubeconfig(), null).server()));
    args.addAll(List.of(flags));
    return Run.of("", Map.of("FLEETSTREAM_KUBECONFIG", hub.kubeconfig().toString()), args);
  }

  /** What the token in a printed manifest says. */
  private static ObjectNode joinToken(Run run) {
    String token =
        ManifestReader.read("the manifest", run.out().getBytes(UTF_8)).stream()
            .map(object -> SecretData.text(object, "join-token"))
            .collect(joining());
    String claims = new String(Base64.getUrlDecoder().decode(token.split("\\.", -1)[1]), UTF_8);
    return (ObjectNode) Json.parse(claims).get("fleetstream");
  }

  private String edited() throws IOException {
    return Files.writeString(dir.resolve("config"), config.toString()).toString();
  }

  private Run add(String name, String... flags) {
    List<String> args =
        new ArrayList<>(List.of("cluster", "add", name, "--context=hub", "--from-context=east"));
    args.addAll(List.of(flags));
    return Run.of("", Map.of("FLEETSTREAM_KUBECONFIG", clusters.kubeconfig().toString()), args);
  }

  private String stored(String name) {
    JsonNode secret = hub.get("secret", "fleetstream", name + "-kubeconfig").orElseThrow();
    return new String(secret.at("/data/value").binaryValue(), UTF_8);
  }

  private String withStored(String name, String... command) throws IOException {
    List<String> args = new ArrayList<>(List.of(command));
    args.add("--kubeconfig=" + Files.writeString(dir.resolve("stored"), stored(name)));
    return east.kubectl(args.toArray(String[]::new));
  }
}
