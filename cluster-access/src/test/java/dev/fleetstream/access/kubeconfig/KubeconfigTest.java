package dev.fleetstream.access.kubeconfig;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.schemas.FleetstreamException;
import dev.fleetstream.schemas.json.Json;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class KubeconfigTest {
  @TempDir Path directory;

  private static String kubeconfig(String name, String cluster, String user) {
    return """
        current-context: %1$s
        contexts: [{name: %1$s, context: {cluster: %1$s, user: %1$s}}]
        clusters: [{name: %1$s, cluster: {server: "https://127.0.0.1:1/%1$s", %2$s}}]
        users: [{name: %1$s, user: {%3$s}}]
        """
        .formatted(name, cluster, user);
  }

  private Path write(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), text);
  }

  private OwnKubeconfig twoFiles() throws IOException {
    write("token", "from-file\n");
    return new OwnKubeconfig(
        Map.of(
            "KUBECONFIG",
            String.join(
                File.pathSeparator,
                directory.resolve("absent").toString(),
                write("a", kubeconfig("east", "", "token: inline")).toString(),
                write("b", kubeconfig("west", "", "tokenFile: token")).toString())));
  }

  @Test
  void theFirstFileChoosesTheContextAndAnyFileMayDefineOne() throws IOException {
    assertThat(twoFiles().find(null, null).login().config().getAutoOAuthToken())
        .isEqualTo("inline");
    Kubeconfig west = twoFiles().find(null, "west");
    assertThat(west.server()).hasPath("/west");
    assertThat(west.login().config().getAutoOAuthToken()).isEqualTo("from-file");
  }

  @Test
  void anUnknownContextListsTheKnownOnes() {
    assertThatThrownBy(() -> twoFiles().find(null, "north"))
        .hasMessageContainingAll("\"north\"", "east, west");
  }

  @Test
  void withoutAFileItIsThePodsServiceAccountOrAnError() {
    String home = directory.toString();
    assertThat(
            new OwnKubeconfig(Map.of("HOME", home, "KUBERNETES_SERVICE_HOST", "::1"))
                .find(null, null)
                .server())
        .hasToString("https://[::1]:443");
    assertThatThrownBy(() -> new OwnKubeconfig(Map.of("HOME", home)).find(null, null))
        .hasMessageContainingAll(".kube/config", "--kubeconfig");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          certificate-authority: canary | token: canary                    | certificate-authority
          ''                            | tokenFile: canary                | tokenFile
          ''                            | client-key: canary               | client-key
          ''                            | client-certificate: canary       | client-certificate
          ''                            | auth-provider: {name: canary}    | auth-provider
          ''                            | exec: {command: aws}             | --allow-exec aws
          ''                            | exec: {command: ./allowed}       | not allowed
          ''                            | exec: {command: allowed, env: [{name: PATH, value: canary}]} | may set only
          ''                            | token: [canary                   | not a valid kubeconfig
          ''                            | token: {canary: canary}          | not a valid kubeconfig
          """)
  void anUntrustedKubeconfigIsRefusedWithoutBeingQuoted(
      String cluster, String user, String message) {
    assertThatThrownBy(
            () -> Kubeconfig.untrusted("it", kubeconfig("east", cluster, user), Set.of("allowed")))
        .isInstanceOf(FleetstreamException.class)
        .hasMessageContaining(message)
        .hasMessageNotContaining("canary")
        .hasNoCause();
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "canary", "{}", "current-context: canary", "contexts: [null]"})
  void textThatIsNoKubeconfigGivesNoDefaultServer(String text) {
    assertThatThrownBy(() -> Kubeconfig.untrusted("it", text, Set.of()))
        .isInstanceOf(FleetstreamException.class)
        .hasMessageNotContaining("canary");
  }

  @Test
  void aProxyUrlWinsOverTheEnvironmentsProxyWhichHoldsForSecretsToo() {
    UntrustedKubeconfig reader =
        new UntrustedKubeconfig(
            "it", Set.of(), new ProxyVariables(Map.of("HTTPS_PROXY", "all.example:3128")));
    UnaryOperator<String> remote =
        cluster -> kubeconfig("east", cluster, "").replace("127.0.0.1", "east.example");

    assertThat(reader.read(remote.apply("")).login().proxy())
        .hasToString("http://all.example:3128");
    assertThat(reader.read(remote.apply("proxy-url: 'socks5://own.example'")).login().proxy())
        .hasToString("socks5://own.example:1080");
    assertThatThrownBy(() -> reader.read(remote.apply("proxy-url: 'ftp://a:canary@b'")).login())
        .hasMessageContaining("proxy-url")
        .hasMessageNotContaining("canary");
  }

  @Test
  void aPluginIsToldOfItsCluster() throws IOException {
    Path told = directory.resolve("told");
    write("ca", "PEM");
    Path file =
        write(
            "config",
            kubeconfig(
                "east",
                """
                certificate-authority: ca, tls-server-name: other, proxy-url: 'http://p:1',
                extensions: [{name: client.authentication.k8s.io/exec, extension: {audience: a}}]\
                """
                    .replace("\n", " "),
                """
                exec: {command: sh, provideClusterInfo: true, interactiveMode: Never, args: [-c,
                'printenv KUBERNETES_EXEC_INFO >%s; echo ''{"status":{"token":"t"}}''']}\
                """
                    .replace("\n", " ")
                    .formatted(told)));

    Kubeconfig.own(file, null).login();

    assertThat(Json.parse(Files.readString(told)).path("spec"))
        .isEqualTo(
            Json.parse(
                """
                {"interactive": false,
                 "cluster": {"server": "https://127.0.0.1:1/east", "tls-server-name": "other",
                             "certificate-authority-data": "UEVN", "proxy-url": "http://p:1",
                             "config": {"audience": "a"}}}
                """));
  }

  @Test
  void anAllowedPluginGetsItsArgumentsAsTheyAre() throws IOException {
    Path plugin =
        write(
            "plugin",
            """
            #!/bin/sh
            echo noise >&2
            printf '{"status":{"token":"%s","expirationTimestamp":"2040-01-01T00:00:00Z"}}' "$1"
            """);
    assertThat(plugin.toFile().setExecutable(true)).isTrue();
    String text = kubeconfig("east", "", "exec: {command: '" + plugin + "', args: ['a b;$HOME']}");

    Login login = Kubeconfig.untrusted("it", text, Set.of(plugin.toString())).login();

    assertThat(login.config().getAutoOAuthToken()).isEqualTo("a b;$HOME");
    assertThat(login.expires())
        .isBetween(Instant.parse("2039-12-31T23:00:00Z"), Instant.parse("2040-01-01T00:00:00Z"));
  }
}
