package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.FleetKind;
import java.time.Duration;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ChartCrdsTest {
  private static final Duration WHILE = Duration.ofMinutes(1);
  private static final String NAME = "CustomResourceDefinition routes.example.com";
  private static final String CRD =
      "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: routes.example.com}, spec: {from: '%s'}}";

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{}");

  @BeforeEach
  void chartsWithACopyEach() {
    east.apis.add(
        new ApiResource(
            "apiextensions.k8s.io/v1",
            "CustomResourceDefinition",
            "customresourcedefinitions",
            false,
            true));
    east.discover();
    fleet.hub.helm =
        request ->
            "- "
                + CRD.formatted(
                    request.getChart().getName() + " " + request.getChart().getVersion());
  }

  @ParameterizedTest
  @CsvSource({
    "1.9.0, 1.10.0",
    "v1.2, 1.2.1",
    "1.0.0-rc.1, 1.0.0",
    "1.0.0-rc.9, 1.0.0-rc.10",
    "1.0.0-1, 1.0.0-alpha",
    "1.0.0+9, 1.0.1+1"
  })
  void theLaterVersionOfOneChartCountsInEitherOrder(String earlier, String later) {
    install("p", "c", earlier);
    install("q", "c", later);
    install("r", "c", earlier);
    fleet.hub.delete(FleetKind.PLUGIN, "q");
    fleet.pass(WHILE);

    assertThat(content()).isEqualTo("c " + later);
    assertThat(east.writes).containsExactly("Created " + NAME, "Configured " + NAME);
    assertThat(fleet.state("east", "p")).startsWith("Healthy").contains("left as it is");
  }

  @Test
  void anOlderPluginThatComesLaterChangesNothingEvenAfterALossOfKafka() {
    fleet.plugin("older", "resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}]");
    install("owner", "c", "2.0.0");
    install("older", "other", "3.0.0", "adoption: Always");
    east.writes.clear();
    fleet.loseKafka();
    fleet.pass(WHILE);
    assertThat(east.writes).isEmpty();

    install("owner", "c", "2.1.0");
    assertThat(content()).isEqualTo("c 2.1.0");
    assertThat(fleet.state("east", "older")).startsWith("Healthy");

    east.delete(NAME);
    fleet.pass(WHILE);
    assertThat(content()).isEqualTo("c 2.1.0");
  }

  @Test
  void aPlainManifestComesBeforeAnyCopy() {
    install("p", "c", "1.0.0");
    fleet.plugin("plain", "resources: [" + CRD.formatted("plain") + "]");
    install("p", "c", "2.0.0");

    assertThat(content()).isEqualTo("plain");
    assertThat(fleet.state("east", "p")).startsWith("Healthy");
    assertThat(fleet.state("east", "plain")).startsWith("Applied").contains("Established");
  }

  private void install(String plugin, String chart, String version, String... more) {
    fleet.plugin(
        plugin,
        "sources: [{helm: {repository: r, chart: %s, version: '%s'}}]\n%s"
            .formatted(chart, version, String.join("\n", more)));
    fleet.pass(WHILE);
  }

  private String content() {
    return Json.text(east.objects.get(NAME), "/spec/from");
  }
}
