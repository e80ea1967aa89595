package dev.fleetstream.sources.fetch;

import static dev.fleetstream.sources.fetch.Fixtures.LOGIN;
import static dev.fleetstream.sources.fetch.Fixtures.PASSWORD;
import static dev.fleetstream.sources.fetch.Fixtures.PROGRAMS;
import static dev.fleetstream.sources.fetch.Fixtures.USER;
import static dev.fleetstream.sources.fetch.Fixtures.WRONG_LOGIN;
import static dev.fleetstream.sources.fetch.Fixtures.archive;
import static dev.fleetstream.sources.fetch.Fixtures.assertThatFailureOf;
import static dev.fleetstream.sources.fetch.Fixtures.names;
import static dev.fleetstream.sources.fetch.Fixtures.release;
import static dev.fleetstream.sources.remote.SourceCredentials.NONE;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.json.Sha256;
import dev.fleetstream.sources.chart.ChartInfo;
import dev.fleetstream.sources.helm.LookupResolver;
import dev.fleetstream.testkit.TestChartRepository;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.node.ObjectNode;

class ChartRepositoryTest {
  @AutoClose private static final Fetcher fetcher = new Fetcher(PROGRAMS);

  @AutoClose
  private static final TestChartRepository charts = new TestChartRepository(USER, PASSWORD);

  @BeforeAll
  static void publish(@TempDir Path folder) throws IOException {
    charts.publish(TestChartRepository.create(folder, "web"), "0.1.0");
    for (String version : List.of("1.2.0", "1.9.0", "1.10.0", "2.0.0+build.1", "3.0.0-rc.1")) {
      charts.publish(
          "app",
          version,
          archive(
              "app",
              Map.of("Chart.yaml", "{apiVersion: v2, name: app, version: " + version + "}")));
    }
  }

  static List<String> repositories() {
    return List.of(charts.url(), charts.ociUrl());
  }

  @ParameterizedTest
  @MethodSource("repositories")
  void chartFromHelmCreateRendersWithItsValuesAndWithoutItsTest(String repository) {
    ChartInfo info = fetcher.chart(repository, "web", "0.1.0", LOGIN);
    List<ObjectNode> objects;
    // A fetcher that has not seen the chart, as after a restart.
    try (Fetcher fresh = new Fetcher(PROGRAMS)) {
      objects =
          fresh
              .render(
                  release(repository, "web", info, "{\"replicaCount\": 3}", Map.of()),
                  LOGIN,
                  LookupResolver.NONE)
              .objects();
    }

    assertThat(objects)
        .extracting(object -> Json.text(object, "/kind"))
        .containsExactly("Deployment", "Service", "ServiceAccount");
    assertThat(names(objects)).containsOnly("demo-web");
    assertThat(objects.get(0).at("/spec/replicas").asInt()).isEqualTo(3);
  }

  @ParameterizedTest
  @CsvSource({
    "^1.2, 1.10.0",
    "'>=1.0 <1.10', 1.9.0",
    ", 2.0.0+build.1",
    "2.0.0+build.1, 2.0.0+build.1",
    "3.0.0-rc.1, 3.0.0-rc.1"
  })
  void versionIsTheHighestInTheRangeAndAPreReleaseOnlyIfAskedFor(String range, String version) {
    ChartInfo overHttp = fetcher.chart(charts.url(), "app", range, LOGIN);

    assertThat(overHttp.version()).isEqualTo(version);
    assertThat(fetcher.chart(charts.ociUrl(), "app", range, LOGIN)).isEqualTo(overHttp);
  }

  @ParameterizedTest
  @MethodSource("repositories")
  void wrongLoginChartOrVersionIsExplained(String repository) {
    assertThatFailureOf(() -> fetcher.chart(repository, "web", "0.1.0", WRONG_LOGIN))
        .contains("chart web of " + repository, "401");
    assertThatFailureOf(() -> fetcher.chart(repository, "wbe", "0.1.0", LOGIN)).contains("name");
    assertThatFailureOf(() -> fetcher.chart(repository, "web", "^7", LOGIN)).contains("^7");
  }

  @Test
  void loginIsNotSentToTheServerThatAnIndexNames() throws IOException {
    try (Site site = new Site();
        Site other = new Site()) {
      String address = other.serve("/app.tgz", Site.bytes(archive("app", Map.of())));
      String repository =
          site.serve(
              "/charts",
              Site.text("entries: {app: [{version: 1.0.0, urls: ['%s']}]}".formatted(address)));

      assertThat(fetcher.chart(repository, "app", "1.0.0", LOGIN).version()).isEqualTo("1.0.0");
      assertThat(site.logins()).hasSize(1);
      assertThat(other.logins()).isEmpty();
    }
  }

  @Test
  void indexMayPointIntoARegistry() throws IOException {
    try (Site site = new Site();
        TestChartRepository open = new TestChartRepository()) {
      byte[] chart = archive("app", Map.of());
      open.publish("app", "1.0.0", chart);
      String repository =
          site.serve(
              "/charts",
              Site.text(
                  "entries: {app: [{version: 1.0.0, urls: ['%s/app:1.0.0']}]}"
                      .formatted(open.ociUrl())));

      assertThat(fetcher.chart(repository, "app", "1.0.0", NONE).digest())
          .isEqualTo(Sha256.of(chart));
    }
  }

  @Test
  void versionThatWasReplacedIsNotRendered() throws IOException {
    charts.publish("moving", "1.0.0", archive("moving", Map.of()));
    ChartInfo info = fetcher.chart(charts.url(), "moving", "1.0.0", LOGIN);
    charts.publish("moving", "1.0.0", archive("moving", Map.of("values.yaml", "a: b")));

    try (Fetcher fresh = new Fetcher(PROGRAMS)) {
      assertThatFailureOf(
              () ->
                  fresh.render(
                      release(charts.url(), "moving", info, "{}", Map.of()),
                      LOGIN,
                      LookupResolver.NONE))
          .contains("has been replaced", info.digest());
    }
  }

  @Test
  void downloadThatIsNoArchiveIsExplained() {
    charts.publish("page", "1.0.0", "<html>".getBytes(UTF_8));

    assertThatFailureOf(() -> fetcher.chart(charts.url(), "page", "1.0.0", LOGIN))
        .contains("not a well-formed chart archive");
  }
}
