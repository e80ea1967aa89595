package dev.fleetstream.decide;

import static org.assertj.core.api.Assertions.assertThat;

import dev.fleetstream.avro.ApiResource;
import dev.fleetstream.avro.ClusterEvent;
import dev.fleetstream.avro.RenderRequest;
import dev.fleetstream.avro.RenderTarget;
import dev.fleetstream.schemas.wire.Topic;
import java.time.Duration;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

/** How placement asks for the renders of a chart that may generate values or look up. */
class OwnRendersTest {
  private static final Duration WHILE = Duration.ofMinutes(1);
  private final Simulation fleet = new Simulation(1);
  private final ModelCluster east = fleet.cluster("east", "{size: s}");

  @BeforeEach
  void chart() {
    fleet.hub.perCluster = true;
    fleet.hub.helm =
        request ->
            "- {apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {k: '%s'}}"
                .formatted(request.getChart().getVersion());
  }

  @Test
  void eachClusterGetsOneAndOnlyARevisionMayGenerateAnew() {
    fleet.cluster("west", "{size: s}");
    release("1");
    fleet.cluster("east", "{size: l}");
    fleet.pass(WHILE);
    release("2");

    assertThat(targets())
        .extracting(
            target -> target.getCluster() + " " + target.getSent() + " " + target.getRevised())
        .containsExactlyInAnyOrder(
            "east 0 false", "west 0 false", "east 1 false", "east 2 true", "west 1 true");
    assertThat(standing()).hasSize(2);
  }

  @Test
  void aNewApiThatChangesNothingIsNoNewsToTheCluster() {
    release("1");
    long assignments = assignments();

    east.apis.add(new ApiResource("example.com/v1", "Probe", "probes", true, false));
    east.discover();
    fleet.pass(WHILE);

    assertThat(targets())
        .hasSize(2)
        .extracting(RenderTarget::getStamp)
        .containsOnly(targets().get(0).getStamp());
    assertThat(assignments()).isEqualTo(assignments);
    assertThat(standing()).hasSize(1);
  }

  @Test
  void aPausedClustersRenderStaysOutOfTheHistory() {
    release("1");
    release("2", "paused: true");
    release("3", "paused: true");
    release("3");

    assertThat(targets())
        .extracting(target -> target.getSent() + " " + target.getPreview())
        .containsExactly("0 false", "1 true", "1 true", "1 false");
    assertThat(east.value("main")).isEqualTo("3");
  }

  @Test
  void nothingIsAskedForAClusterThatDoesNotAnswer() {
    release("1");
    east.loseContact();
    fleet.pass(WHILE);
    release("2");
    assertThat(fleet.state("east", "p")).startsWith("Unreachable");
    assertThat(targets()).hasSize(1);

    east.discover();
    east.list();
    fleet.pass(WHILE);
    assertThat(east.value("main")).isEqualTo("2");
  }

  @Test
  void aPluginThatComesBackIsAskedForAfresh() {
    release("1", "installStrategy: {type: Selector, clusterSelector: {matchLabels: {size: s}}}");
    fleet.cluster("east", "{size: l}");
    fleet.pass(WHILE);
    assertThat(standing()).isEmpty();
    fleet.cluster("east", "{size: s}");
    fleet.pass(WHILE);

    assertThat(targets()).extracting(RenderTarget::getSent).containsExactly(0, 0);
  }

  @Test
  void aClusterThatTakesAnothersPlaceGetsNothingThatWasRenderedForThatOne() {
    fleet.hub.helm =
        request ->
            "- {apiVersion: v1, kind: ConfigMap, metadata: {name: main}, data: {k: '%s'}}"
                .formatted(east.identity);
    release("1");
    east.writes.clear();

    east.rebuild();
    east.discover();
    east.list();
    fleet.pass(WHILE);

    assertThat(east.value("main")).isEqualTo(east.identity);
    assertThat(east.writes).hasSize(1);
    assertThat(targets()).extracting(RenderTarget::getSent).containsExactly(0, 0);
  }

  private void release(String version, String... more) {
    fleet.plugin(
        "p",
        "sources: [{helm: {repository: r, chart: c, version: '%s', values: {size: '${{ cluster.labels.size }}'}}}]\n%s"
            .formatted(version, String.join("\n", more)));
    fleet.pass(WHILE);
  }

  private List<RenderTarget> targets() {
    return fleet.hub.rendered.stream().map(RenderRequest::getTarget).toList();
  }

  private long assignments() {
    return fleet.all(ClusterEvent.class).stream()
        .filter(event -> event.getAssignment() != null)
        .count();
  }

  private Set<String> standing() {
    Set<String> keys = new HashSet<>();
    fleet.written.stream()
        .filter(output -> output.topic() == Topic.RENDERS)
        .forEach(
            output -> {
              if (output.value() == null) {
                keys.remove(output.key());
              } else {
                keys.add(output.key());
              }
            });
    return keys;
  }
}
