package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ContentPart;
import dev.fleetstream.decide.render.ObjectPatterns;
import dev.fleetstream.schemas.json.Json;
import dev.fleetstream.schemas.resource.PluginSpec;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RemovingPatchTest {
  private static final String MAPS = Yamls.configMaps("v", "kept", "extra");

  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{env: prod}");
  private final ModelCluster west = fleet.cluster("west", "{env: test}");

  @Test
  void objectIsPrunedWhereThePatchHoldsAndLaterPatchesMayNameIt() {
    fleet.plugin("p", MAPS);
    fleet.settle();

    fleet.plugin(
        "p",
        MAPS
            + """
            patches:
              - {target: {name: extra}, when: "cluster.labels.env == 'prod'", remove: true}
              - {target: {kind: ConfigMap, name: extra}, merge: {data: {k: patched}}}
            """);
    fleet.pass(Duration.ofMinutes(1));

    assertThat(east.objects).containsOnlyKeys("ConfigMap default/kept");
    assertThat(west.value("extra")).isEqualTo("patched");
    assertThat(fleet.state("east", "p")).isEqualTo("Healthy: 1 object");
  }

  @Test
  void removedObjectNeedsNoApi() {
    fleet.plugin(
        "p",
        """
        resources:
          - {apiVersion: v1, kind: ConfigMap, metadata: {name: kept}}
          - {apiVersion: example.com/v1, kind: Monitor, metadata: {name: m}}
        patches: [{target: {kind: Monitor}, remove: true}]
        """);
    fleet.settle();

    assertThat(fleet.state("east", "p")).startsWith("Healthy");
  }

  @Test
  void misspeltNameIsAnError() {
    fleet.plugin("p", MAPS + "patches: [{target: {name: extar}, remove: true}]");
    fleet.settle();

    assertThat(fleet.state("east", "p")).startsWith("Failed").contains("spec.patches[0]");
    assertThat(east.writes).isEmpty();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      false | patches: [{target: {kind: ConfigMap, name: extra}, remove: true}]
      false | patches: [{target: {namespace: default}, remove: true}]
      true  | patches: [{target: {name: kept}, remove: true}]
      true  | patches: [{target: {name: extra}, when: params.small, remove: true}]
      true  | patches: [{target: {selector: {matchLabels: {a: b}}}, remove: true}]
      true  | patches: [{target: {name: extra}, remove: true}, {target: {name: kept}, merge: {metadata: {name: extra}}}]
      true  | {patches: [{target: {name: extra}, remove: true}], hooks: [{resources: [{apiVersion: v1, kind: ConfigMap, metadata: {name: extra}}]}]}
      """)
  void revisionThatIsStillToComeHoldsUpPruningOnlyIfItMayHaveTheObject(boolean may, String spec) {
    ObjectPatterns patterns =
        ObjectPatterns.of(
            Json.bind(Yamls.tree(spec), PluginSpec.class),
            List.of(
                ContentPart.newBuilder().setHash("h").setTemplate(false).setOrigin("file").build()),
            part -> ObjectPatterns.namesIn(Yamls.tree(MAPS).path("resources"), false));

    assertThat(patterns.mayHave("/ConfigMap/default/extra")).isEqualTo(may);
  }
}
