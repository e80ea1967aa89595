package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.LOGIN;
import static dev.fleetstream.sources.fetch.Fixtures.PASSWORD;
import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.archive;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.configMap;
import static dev.fleetstream.sources.fetch.Fixtures.named;
import static dev.fleetstream.sources.fetch.Fixtures.release;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.sources.chart.ChartInfo;
import dev.fleetstream.sources.helm.LookupResolver;
import dev.fleetstream.sources.helm.ReleaseInputs;
import dev.fleetstream.testkit.TestChartRepository;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import tools.jackson.databind.node.ObjectNode;

class SecretValuesTest {
  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);
  @AutoClose private static final TestChartRepository charts = new TestChartRepository();
  private static ChartInfo info;

  @BeforeAll
  static void publish() throws IOException {
    charts.publish(
        "app",
        "1.0.0",
        archive(
            "app",
            Map.of(
                "templates/secret.yaml",
                """
        apiVersion: v1
        kind: Secret
        metadata:
          name: postgres
          annotations:
            note: {{ tpl (.Values.note | default "none") . | quote }}
        stringData:
          user: {{ .Values.auth.user }}
          password: {{ .Values.auth.password | quote }}
        data:
          encoded: {{ .Values.auth.password | b64enc }}
        """,
                "templates/map.yaml",
                configMap("map")
                    + "data:\n  text: {{ tpl (.Values.text | default \"none\") . | quote }}\n")));
    info = fetcher.chart(charts.url(), "app", "1.0.0", NONE);
  }

  @ParameterizedTest
  @ValueSource(strings = {PASSWORD, "postgres", "0123", "two\nlines\n"})
  void valueReachesASecretUnchangedEvenIfItsTextOccursElsewhereByChance(String password) {
    ObjectNode secret = named("postgres", render("text", "none", password));

    assertThat(Json.strings(secret.path("stringData")))
        .isEqualTo(Map.of("user", "ada", "password", password));
  }

  @ParameterizedTest
  @CsvSource({
    "text, {{ .Values.auth.password }}, ConfigMap map",
    "text, {{ print `ada:` .Values.auth.password | b64enc }}, ConfigMap map",
    "text, {{ toJson .Values.auth }}, ConfigMap map",
    "note, {{ .Values.auth.password }}, Secret postgres"
  })
  void valueOutsideASecretsDataIsRefused(String place, String template, String object) {
    assertThatFailureOf(() -> render(place, template, PASSWORD))
        .contains(object + " shows the secret value auth.password");
  }

  @Test
  void valueThatIsAPlainWordIsRefusedToo() {
    assertThatFailureOf(() -> render("text", "{{ .Values.auth.password }}", "Zx81qk"))
        .contains("shows the secret value");
  }

  @Test
  void hashOfAValueMayGoAnywhere() {
    assertThat(render("text", "{{ sha256sum .Values.auth.password }}", PASSWORD)).hasSize(2);
  }

  @Test
  void valueThatAChartsErrorQuotesIsMasked() {
    assertThatFailureOf(
            () -> render("text", "{{ fail (print `weak: ` .Values.auth.password) }}", PASSWORD))
        .contains("weak: ***");
  }

  @Test
  void pathWithAnEmptyKeyIsExplained() {
    ReleaseInputs release =
        release(charts.url(), "app", info, "{}", Map.of("auth..password", PASSWORD));

    assertThatFailureOf(() -> fetcher.render(release, NONE, LookupResolver.NONE))
        .contains("has an empty key");
  }

  @Test
  void releaseAndCredentialsPrintWithoutTheirSecrets() {
    ReleaseInputs release =
        release(charts.url(), "app", info, "{}", Map.of("auth.password", PASSWORD));

    assertThat(release + " " + LOGIN).doesNotContain(PASSWORD);
  }

  private static List<ObjectNode> render(String place, String template, String password) {
    String values = "{\"auth\": {\"user\": \"ada\"}, \"%s\": \"%s\"}".formatted(place, template);
    return fetcher
        .render(
            release(charts.url(), "app", info, values, Map.of("auth.password", password)),
            NONE,
            LookupResolver.NONE)
        .objects();
  }
}
