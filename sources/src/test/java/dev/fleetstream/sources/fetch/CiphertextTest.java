package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.archive;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.checkout;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.fetch.Fixtures.release;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.sources.chart.ChartInfo;
import dev.fleetstream.sources.helm.LookupResolver;
import dev.fleetstream.testkit.TestChartRepository;
import dev.fleetstream.testkit.TestGitServer;
import java.io.IOException;
import java.io.InputStream;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The files in the resource folder "sops" are as the real sops wrote them. */
class CiphertextTest {
  private static final String ENCRYPTED = "is encrypted with SOPS";

  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);
  @AutoClose private static final TestGitServer server = new TestGitServer();

  @ParameterizedTest
  @ValueSource(
      strings = {
        "values-only.yaml",
        "whole.yaml",
        "whole.json",
        "login.env",
        "login.ini",
        "login.bin"
      })
  void fileIsRefusedInEachFormat(String file) throws IOException {
    try (Site site = new Site()) {
      String address = site.serve("/" + file, Site.text(encrypted(file)));

      assertThatFailureOf(() -> fetcher.url(address, null, NONE))
          .contains(ENCRYPTED)
          .doesNotContain("ENC[");
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      login.env        | secretGenerator: [{name: a, envs: [login.env]}]
      login.bin        | secretGenerator: [{name: a, files: [login.bin]}]
      login.ini        | configMapGenerator: [{name: a, files: [login.ini]}]
      values-only.yaml | resources: [values-only.yaml]
      whole.yaml       | resources: [whole.yaml]
      whole.yaml       | patches: [{path: whole.yaml}]
      """)
  void kustomizationPassesNoneOn(String file, String kustomization) throws IOException {
    server.commit(Map.of("app/" + file, encrypted(file), "app/kustomization.yaml", kustomization));

    assertThatFailureOf(() -> checkout(fetcher, server.url(), null, "app", NONE))
        .contains(ENCRYPTED);
  }

  @Test
  void chartPassesNoneOn() throws IOException {
    try (TestChartRepository charts = new TestChartRepository()) {
      String template =
          "{apiVersion: v1, kind: Secret, metadata: {name: a}, data: {k: {{ .Files.Get \"login\" | b64enc }} } }";
      charts.publish(
          "app",
          "1.0.0",
          archive("app", Map.of("login", encrypted("login.bin"), "templates/a.yaml", template)));
      ChartInfo info = fetcher.chart(charts.url(), "app", "1.0.0", NONE);

      assertThatFailureOf(
              () ->
                  fetcher.render(
                      release(charts.url(), "app", info, "{}", Map.of()),
                      NONE,
                      LookupResolver.NONE))
          .contains("templates/a.yaml", "data.k " + ENCRYPTED);
    }
  }

  @Test
  void whatTheClusterDecryptsOrOnlyMentionsSopsIsRead() throws IOException {
    server.commit(
        Map.of(
            "kept/a.yaml",
                encrypted("values-only.yaml").replace("kind: Secret", "kind: SopsSecret"),
            "kept/b.yaml",
                configMap("annotated")
                    + "  annotations: {fleetstream.dev/encrypted: 'true'}\ndata:\n  file: |\n"
                    + encrypted("login.env").indent(4),
            "kept/c.yaml",
                configMap("manual") + "data: {sops: 'values look like ENC[AES256_GCM,data:...]'}"));

    assertThat(names(checkout(fetcher, server.url(), null, "kept", NONE).objects()))
        .containsExactly("login", "annotated", "manual");
  }

  private static String encrypted(String file) throws IOException {
    try (InputStream bytes = CiphertextTest.class.getResourceAsStream("/sops/" + file)) {
      return new String(bytes.readAllBytes(), UTF_8);
    }
  }
}
