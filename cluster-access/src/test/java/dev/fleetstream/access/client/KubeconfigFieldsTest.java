package dev.fleetstream.access.client;

import static dev.fleetstream.access.TestCertificate.base64;
import static dev.fleetstream.access.api.Futures.await;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.fleetstream.access.LoginProxy;
import dev.fleetstream.access.ScriptedServer;
import dev.fleetstream.access.TestCertificate;
import dev.fleetstream.access.api.ApiPath;
import dev.fleetstream.access.kubeconfig.Kubeconfig;
import dev.fleetstream.access.kubeconfig.TlsSettings;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.testkit.TestCluster;
import dev.fleetstream.testkit.TestClusters;
import io.vertx.core.buffer.Buffer;
import io.vertx.core.http.ClientAuth;
import io.vertx.core.net.PemTrustOptions;
import java.io.IOException;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.Base64;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CopyOnWriteArrayList;
import javax.net.ssl.X509TrustManager;
import org.awaitility.Awaitility;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

/** The fields of a kubeconfig do what they do in kubectl. */
@Timeout(60)
class KubeconfigFieldsTest {
  private static final TestCluster HUB = TestClusters.shared("hub").cluster("hub");

  private final List<String> seen = new CopyOnWriteArrayList<>();
  private final ObjectNode config =
      Json.parseObject(HUB.kubectl("config", "view", "--raw", "--minify", "--output=json"));
  private final ObjectNode cluster = (ObjectNode) config.at("/clusters/0/cluster");
  private final ObjectNode user = (ObjectNode) config.at("/users/0/user");

  private ApiClient client() {
    return new ApiClient(Kubeconfig.untrusted("it", Json.write(config), Set.of()));
  }

  @ParameterizedTest
  @ValueSource(strings = {"kube.teleport.example", "kubernetes"})
  void theTlsServerNameIsSentAndCheckedAndTheHostStaysTheAddress(String name) {
    try (ScriptedServer server =
        new ScriptedServer(
            TestCertificate.of("EC", name),
            options -> options.setSni(true),
            request -> {
              seen.add(request.connection().indicatedServerName());
              seen.add(request.authority().toString());
              request.response().end("{}");
            })) {
      String address = "localhost:" + server.port();

      await(server.client("https://" + address, "tls-server-name: " + name, "").version());

      assertThat(seen).containsExactly(name, address);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"http", "https", "socks5"})
  void aProxyUrlIsUsedWithItsLoginAndLooksUpTheName(String scheme) {
    try (LoginProxy proxy =
        new LoginProxy(scheme, URI.create(Json.text(cluster, "/server")).getPort())) {
      String authority =
          new String(
              Base64.getDecoder().decode(Json.text(cluster, "/certificate-authority-data")), UTF_8);
      cluster
          .put("server", "https://member.invalid")
          .put("tls-server-name", "localhost")
          .put(
              "certificate-authority-data",
              base64(authority + ScriptedServer.LOOPBACK.certificate()));
      String url = scheme + "://%s@127.0.0.1:" + proxy.port();

      cluster.put("proxy-url", url.formatted(LoginProxy.LOGIN));
      assertThat(await(client().version())).startsWith("v1.");
      assertThat(proxy.targets).containsExactly("member.invalid");

      cluster.put("proxy-url", url.formatted("ann:canary"));
      assertThatThrownBy(() -> await(client().version()))
          .hasMessageContainingAll("through the proxy " + scheme, "another login")
          .hasMessageNotContaining("canary");
    }
  }

  @ParameterizedTest
  @CsvSource({"RSA, true", "RSA, false", "EC, true", "EC, false", "Ed25519, true"})
  void aClientKeyMayHaveAnyTypeAndForm(String algorithm, boolean pkcs8) {
    TestCertificate own = TestCertificate.of(algorithm, "ann");
    // openssl ecparam puts such a block first.
    String parameters =
        "-----BEGIN EC PARAMETERS-----\nBggqhkjOPQMBBw==\n-----END EC PARAMETERS-----\n";
    try (ScriptedServer server =
        new ScriptedServer(
            TestCertificate.of("EC", "localhost"),
            options ->
                options
                    .setClientAuth(ClientAuth.REQUIRED)
                    .setTrustOptions(
                        new PemTrustOptions().addCertValue(Buffer.buffer(own.certificate()))),
            request -> request.response().end("{\"gitVersion\":\"let in\"}"))) {
      String address = "https://localhost:" + server.port();
      String fields =
          "client-certificate-data: %s, client-key-data: %s"
              .formatted(
                  base64(own.certificate()),
                  base64(pkcs8 ? own.pkcs8Key() : parameters + own.olderKey()));

      assertThat(await(server.client(address, "", fields).version())).isEqualTo("let in");
    }
  }

  @Test
  void anAuthorityInTheKubeconfigIsTheOnlyOne() throws GeneralSecurityException, IOException {
    TlsSettings tls = TlsSettings.of(Kubeconfig.own(HUB.kubeconfig(), null).login().config());

    assertThat(((X509TrustManager) tls.serverTrust()[0]).getAcceptedIssuers()).hasSize(1);
  }

  @Test
  void theServerSeesTheImpersonatedUser() {
    user.put("as", "zoë").put("as-uid", "7").putArray("as-groups").add("one").add("two");
    user.putObject("as-user-extra").putArray("example.com/team").add("blue");

    ObjectNode review =
        await(
            client()
                .create(
                    ApiPath.of("authentication.k8s.io/v1", "selfsubjectreviews"), Json.object()));

    assertThat(review.at("/status/userInfo"))
        .isEqualTo(
            Json.parse(
                """
                {"username": "zoë", "uid": "7", "groups": ["one", "two", "system:authenticated"],
                 "extra": {"example.com/team": ["blue"]}}
                """));
  }

  @Test
  void aPluginsAccountNeedsTheImpersonatedUsersRightToActAsIt() {
    user.put("as", "limited");
    ApiClient plugin = client().as("system:serviceaccount:default:installer");
    ApiPath reviews = ApiPath.of("authentication.k8s.io/v1", "selfsubjectreviews");
    assertThatThrownBy(() -> await(plugin.create(reviews, Json.object())))
        .hasMessageContaining("User \"limited\" cannot impersonate");

    HUB.kubectl(
        "create",
        "role",
        "act",
        "-n=default",
        "--verb=impersonate",
        "--resource=serviceaccounts",
        "--resource-name=installer");
    HUB.kubectl("create", "rolebinding", "act", "-n=default", "--role=act", "--user=limited");

    Awaitility.await()
        .ignoreExceptions()
        .until(
            () ->
                Json.text(await(plugin.create(reviews, Json.object())), "/status/userInfo/username")
                    .equals("system:serviceaccount:default:installer"));
  }

  @Test
  void anExpiredOidcTokenIsRenewedAndStored(@TempDir Path directory) throws IOException {
    try (ScriptedServer server =
        new ScriptedServer(
            request ->
                request
                    .response()
                    .end(
                        """
                        {"token_endpoint": "https://%s/token", "id_token": "new",
                         "refresh_token": "next", "gitVersion": "%s"}
                        """
                            .formatted(request.authority(), request.getHeader("authorization"))))) {
      String address = "https://127.0.0.1:" + server.port();
      cluster
          .put("server", address)
          .put("certificate-authority-data", base64(ScriptedServer.LOOPBACK.certificate()));
      user.removeAll()
          .putObject("auth-provider")
          .put("name", "oidc")
          .putObject("config")
          .put("idp-issuer-url", address)
          .put("client-id", "kubectl")
          .put("id-token", "old")
          .put("refresh-token", "first");
      Path file = Files.writeString(directory.resolve("config"), Json.write(config));

      assertThat(await(new ApiClient(Kubeconfig.own(file, null)).version()))
          .isEqualTo("Bearer new");
      assertThat(file).content().contains("next");
    }
  }
}
