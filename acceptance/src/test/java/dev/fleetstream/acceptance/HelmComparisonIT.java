package dev.fleetstream.acceptance;

import static dev.fleetstream.acceptance.ReleaseStep.INSTALL;
import static dev.fleetstream.acceptance.ReleaseStep.REMOVAL;
import static dev.fleetstream.acceptance.ReleaseStep.ROLLBACK;
import static dev.fleetstream.acceptance.ReleaseStep.UPGRADE;
import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.testkit.TestChartRepository;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfEnvironmentVariable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Charts behave as under Helm. What each test asserts of Helm's own run shows that the comparison
 * had something to compare. See docs/helm-comparison.md.
 */
class HelmComparisonIT {
  @AutoClose private static final TestChartRepository charts = new TestChartRepository();

  @Test
  @SideBySide
  void generatedValuesLastAsUnderHelm() throws Exception {
    Map<ReleaseStep, ReleaseSnapshot> helm = compare(own("compared-values"));

    String password = "secrets/compared-values/database /data/password";
    String token = "secrets/compared-values/session /data/token";
    assertThat(helm.get(ROLLBACK).generated())
        .hasSize(6)
        .containsEntry(password, "INSTALL " + password)
        .containsEntry(token, "UPGRADE " + token)
        .containsEntry(
            "validatingwebhookconfigurations/compared-values /webhooks/0/clientConfig/caBundle",
            "UPGRADE secrets/compared-values/authority /data/tls.crt");
  }

  @Test
  @SideBySide
  void chartsSeeAndAddTheSameApisAsUnderHelm() throws Exception {
    Map<ReleaseStep, ReleaseSnapshot> helm = compare(own("compared-apis"));

    assertThat(
            helm.get(INSTALL)
                .objects()
                .get("configmaps/compared-apis/capabilities")
                .path("data")
                .propertyNames())
        .contains("v1_Pod", "apps_v1_Scale", "compared.example_v1_Gauge");
    assertThat(helm.get(REMOVAL).objects())
        .containsOnlyKeys("customresourcedefinitions/gauges.compared.example");
  }

  @Test
  @SideBySide
  void hooksRunAsUnderHelm() throws Exception {
    Map<ReleaseStep, ReleaseSnapshot> helm = compare(own("compared-hooks"));

    assertThat(helm.get(UPGRADE).hooks())
        .containsSubsequence(
            "create ServiceAccount migrate",
            "delete Job check",
            "create Job check",
            "complete Job check",
            "delete Job migrate",
            ReleaseSnapshot.OTHER_OBJECTS,
            "create Job report-");
    assertThat(helm.get(ROLLBACK).hooks()).contains("create Job restore");
    assertThat(helm.get(REMOVAL).hooks()).contains("create Job drain", "create Job sweep");
  }

  /** One at a time, as one chart's webhooks and APIs would affect another. */
  @ParameterizedTest
  @MethodSource("packagedCharts")
  @EnabledIfEnvironmentVariable(named = "FLEETSTREAM_CHARTS", matches = ".+")
  void aPackagedChartBehavesAsUnderHelm(ComparedChart chart) throws Exception {
    assertThat(compare(chart).get(INSTALL).objects()).isNotEmpty();
  }

  static List<ComparedChart> packagedCharts() throws IOException {
    Path folder = Path.of(System.getenv("FLEETSTREAM_CHARTS")).toAbsolutePath();
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.toString().endsWith(".tgz"))
          .sorted()
          .map(file -> new ComparedChart(file.getFileName().toString().replace(".tgz", ""), file))
          .filter(chart -> chart.name().matches(System.getProperty("charts", ".*")))
          .toList();
    }
  }

  private static ComparedChart own(String name) {
    return new ComparedChart(name, Path.of("src/test/resources/charts", name).toAbsolutePath());
  }

  private static Map<ReleaseStep, ReleaseSnapshot> compare(ComparedChart chart) throws Exception {
    HelmComparison comparison = new HelmComparison(chart, charts);
    comparison.run();
    System.out.println(comparison.summary());
    assertThat(comparison.differences).as("where %s differs from Helm's run", chart).isEmpty();
    return comparison.underHelm;
  }
}
