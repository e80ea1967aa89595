package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.archive;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.access.proxy.ProxyVariables;
import dev.fleetstream.sources.process.ProcessLimits;
import dev.fleetstream.sources.remote.SourceCredentials;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestGitServer;
import java.io.IOException;
import java.net.Proxy;
import java.net.ProxySelector;
import java.net.URI;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.KeyStore;
import java.util.ArrayList;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class NetworkSettingsTest {
  @AutoClose private static final TestGitServer git = new TestGitServer();
  @AutoClose private static final TestChartRepository charts = new TestChartRepository();
  @AutoClose private static Site secure;
  @TempDir private static Path temp;
  private static String authority;
  private static String commit;
  private static String file;
  private static String repository;
  private static String registry;

  @BeforeAll
  static void serveOverTls() throws Exception {
    Path store = temp.resolve("keys.p12");
    List<String> keytool =
        new ArrayList<>(
            List.of(
                System.getProperty("java.home") + "/bin/keytool", "-keystore", store.toString()));
    keytool.addAll(
        List.of(
            "-genkeypair -alias site -keyalg EC -dname CN=site -ext san=ip:127.0.0.1 -storepass unused"
                .split(" ")));
    assertThat(new ProcessBuilder(keytool).start().waitFor()).isZero();
    KeyStore keys = KeyStore.getInstance(store.toFile(), "unused".toCharArray());
    KeyManagerFactory managers = KeyManagerFactory.getInstance("PKIX");
    managers.init(keys, "unused".toCharArray());
    SSLContext tls = SSLContext.getInstance("TLS");
    tls.init(managers.getKeyManagers(), null, null);
    authority =
        "-----BEGIN CERTIFICATE-----\n"
            + Base64.getMimeEncoder().encodeToString(keys.getCertificate("site").getEncoded())
            + "\n-----END CERTIFICATE-----\n";

    commit = git.commit(Map.of());
    charts.publish("app", "1.0.0", archive("app", Map.of()));
    secure = new Site(Optional.of(tls));
    file = secure.serve("/file", Site.text(configMap("a")));
    repository = secure.serve("/repository.git", Site.mirror(git.url()));
    registry =
        secure
            .serve("/v2", Site.mirror(charts.url()))
            .replace("https", "oci")
            .replace("/v2", "/charts");
  }

  @Test
  void privateAuthorityIsTrustedOnlyWithTheSecretThatHoldsIt() {
    SourceCredentials secret = new SourceCredentials(Map.of("ca.crt", authority));
    try (Fetcher fetcher = with(Map.of())) {
      assertThat(fetcher.url(file, null, secret)).hasSize(1);
      assertThat(fetcher.commit(repository, null, secret)).isEqualTo(commit);
      assertThat(fetcher.chart(registry, "app", "1.0.0", secret).version()).isEqualTo("1.0.0");

      assertThatFailureOf(() -> fetcher.url(file, null, NONE)).contains("add ca.crt");
      assertThatFailureOf(() -> fetcher.commit(repository, null, NONE)).contains("certificate");
      assertThatFailureOf(
              () -> fetcher.url(file, null, new SourceCredentials(Map.of("ca.crt", "junk"))))
          .contains("not a PEM certificate");
    }
  }

  @Test
  void authorityInTheHostsFileIsTrusted() throws IOException {
    Path bundle = Files.writeString(temp.resolve("bundle.pem"), authority);
    try (Fetcher fetcher = with(Map.of("SSL_CERT_FILE", bundle.toString()))) {
      assertThat(fetcher.url(file, null, NONE)).hasSize(1);
      assertThat(fetcher.commit(repository, null, NONE)).isEqualTo(commit);
    }
  }

  @Test
  void redirectFromHttpsToHttpIsRefused() {
    String address = secure.serve("/down", Site.redirect(git.url()));
    try (Fetcher fetcher = with(Map.of())) {
      assertThatFailureOf(
              () -> fetcher.url(address, null, new SourceCredentials(Map.of("ca.crt", authority))))
          .contains("from https to http");
    }
  }

  @Test
  void gitGoesThroughTheProxy() {
    try (Site proxy = new Site();
        Site empty = new Site();
        Fetcher fetcher = with(Map.of("HTTP_PROXY", proxy.serve("/", Site.mirror(git.url()))))) {
      assertThat(fetcher.commit(empty.serve("/repository.git", Site.text("")), null, NONE))
          .isEqualTo(commit);
    }
  }

  @Test
  void gitPrefersTheUpperCaseVariableAsKubectlDoes() {
    try (Site proxy = new Site();
        Site empty = new Site()) {
      String url = empty.serve("/repository.git", Site.text(""));
      Map<String, String> variables =
          Map.of("HTTP_PROXY", proxy.serve("/", Site.mirror(git.url())), "http_proxy", url);
      try (Fetcher fetcher = with(variables)) {
        assertThat(fetcher.commit(url, null, NONE)).isEqualTo(commit);
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "https://example.com, HTTP",
    "https://notinner.example, HTTP",
    "https://git.inner.example, DIRECT",
    "https://127.0.0.1, DIRECT",
    "https://192.0.2.7, DIRECT",
    "http://example.com, DIRECT"
  })
  void downloadChoosesTheProxyOfItsSchemeUnlessItsHostIsExempt(URI address, Proxy.Type route) {
    ProxySelector proxies =
        new ProxyVariables(
                Map.of(
                    "HTTPS_PROXY",
                    "proxy.example:3128",
                    "NO_PROXY",
                    "other, .inner.example, 192.0.2.0/24"))
            .asProxySelector();

    assertThat(proxies.select(address)).extracting(Proxy::type).containsExactly(route);
  }

  private static Fetcher with(Map<String, String> variables) {
    Map<String, String> host = new HashMap<>(variables);
    host.put("PATH", System.getenv("PATH"));
    return new Fetcher(PROGRAMS, host, temp, ProcessLimits.DEFAULT);
  }
}
